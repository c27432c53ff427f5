#include <array>
#include <ctime>
#include <fstream>
#include <string>
#include <vector>

#include <fmt/chrono.h>

#include "data/appends.hpp"
#include "engines/sql.hpp"
#include "harness/check.hpp"
#include "harness/process.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

struct Program {
  std::string_view name;
  Command (*import)(const Path& store, const Path& csv);
  /// Prints a line for each event.
  Command (*read_json)(const Path& store);
};

Command stela_import(const Path& store, const Path& csv) {
  return {stela_program(), "import", store,  csv,      "--stream",
          "stream",        "--type", "type", "--time", "time"};
}

Command stela_read_json(const Path& store) { return {stela_program(), "read", store, "--json"}; }

Command sqlite_shell(const Path& store, const Command& commands) {
  Command command{"sqlite3", "-bail", "-init", "/dev/null", store};
  command.insert(command.end(), commands.begin(), commands.end());
  return command;
}

Command sqlite_import(const Path& store, const Path& csv) {
  // One large transaction into a new file is faster with a rollback journal: no page is written
  // twice.
  return sqlite_shell(store, {sql::tuning, "PRAGMA journal_mode = DELETE",
                              "CREATE TABLE events(stream TEXT, version INTEGER, type TEXT, "
                              "time TEXT, data TEXT, UNIQUE(stream, version))",
                              fmt::format(".import --csv --skip 1 '{}' events", csv.string())});
}

Command sqlite_read_json(const Path& store) {
  return sqlite_shell(store, {".output /dev/null", sql::tuning, ".output", ".mode json",
                              "SELECT rowid AS position, * FROM events ORDER BY rowid"});
}

constexpr std::array<Program, 2> programs{{
    {"stela", stela_import, stela_read_json},
    {"sqlite", sqlite_import, sqlite_read_json},
}};

/// Returns the number of rows.
std::uint64_t write_csv(const Path& path, const Settings& settings) {
  const HistoryShape shape{.streams = settings.streams(), .events_per_stream = 50};
  std::ofstream file(path);
  file << "stream,version,type,time,data\n";
  std::time_t time = 1'700'000'000;
  History history(shape);
  for (Append append; history.next(append);) {
    const auto& event = append.events.front();
    auto row = fmt::format("{},{},{},{:%FT%TZ},\"", append.stream, append.expected.value + 1,
                           event.type, fmt::gmtime(++time));
    for (const char letter : event.data) {
      if (letter == '"') row += '"';
      row += letter;
    }
    file << row << "\"\n";
  }
  check(file.flush().good(), "the CSV file could not be written");
  return shape.events();
}

enum class Timed { import, read_json };

/// Each step is the other's set-up or check.
void import_and_read(Run& run, const Program& program, Timed timed) {
  const auto csv = run.path("events.csv");
  const auto store = run.path("store");
  const auto output = run.path("output");
  const auto events = write_csv(csv, run.settings());
  const auto step = [&](Timed which, const Command& command) {
    const auto work = [&] { run_program(command, output); };
    if (which != timed) return work();
    run.report_rate(events, run.time(work));
  };

  step(Timed::import, program.import(store, csv));
  step(Timed::read_json, program.read_json(store));
  check_count("events read back", count_lines(output), events);
}

}  // namespace

void add_command_line_workloads(Suite& suite) {
  suite.add_for_each("import", programs, [](Run& run, const Program& program) {
    import_and_read(run, program, Timed::import);
  });
  suite.add_for_each("read_json", programs, [](Run& run, const Program& program) {
    import_and_read(run, program, Timed::read_json);
  });
}

}  // namespace stela::bench
