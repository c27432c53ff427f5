#include <csignal>
#include <filesystem>
#include <list>
#include <map>

#include <fmt/core.h>

#include "cli/cli.hpp"

using namespace stela;
using namespace stela::testing;

namespace {

/// Row n has the type n, in one of 100 streams.
struct LongImport : Cli {
  static constexpr std::uint64_t rows = 200'000;

  LongImport() {
    std::string csv = "s,n\n";
    for (std::uint64_t row = 1; row <= rows; ++row) csv += fmt::format("{},{}\n", row % 100, row);
    write_file(folder / "long.csv", csv);
  }

  Texts import{"import", db, folder / "long.csv", "--stream", "s", "--type", "n"};
};

/// Enough to read a line whose values have no escapes, and far faster than a parser built for
/// tests.
std::string string_member(std::string_view line, const std::string& name) {
  line.remove_prefix(line.find('"' + name + "\":\"") + name.size() + 4);
  return std::string(line.substr(0, line.find('"')));
}

}  // namespace

TEST_CASE_METHOD(LongImport, "an import that is killed is completed exactly by the next one") {
  const int signal = GENERATE(SIGKILL, SIGTERM);
  Store::open(db)->close().value();
  for (const std::uint64_t reached : {std::uint64_t{1}, rows / 2}) {
    const Store watcher = Store::open(db, {.mode = OpenMode::read_only}).value();
    Process importer(command(import));
    REQUIRE(watcher.wait_for(reached, patiently()).value() >= Position(reached));
    importer.signal(signal);
    importer.wait();
  }
  const Json summary = json_of(import).at(0);
  CHECK(summary["already_stored"] >= rows / 2);
  CHECK(summary["position"] == rows);

  const Store store = Store::open(db).value();
  std::uint64_t misplaced = 0;
  store
      .read_all([&](const EventView& event) {
        misplaced += event.type != std::to_string(event.position.value);
      })
      .value();
  CHECK(misplaced == 0);
  CHECK(store.verify()->events == rows);
}

TEST_CASE_METHOD(LongImport, "a relay that is killed loses nothing and leaves whole lines") {
  output_of(import);
  const std::string path = folder / "out.jsonl";
  const Texts relay{"relay", db, "--to", "file:" + path};
  write_file(path, "");
  for (int round = 0; round < 5; ++round) {
    const std::uintmax_t size = std::filesystem::file_size(path);
    Process relaying(command(relay));
    wait_until([&] { return std::filesystem::file_size(path) > size + 100'000; });
    relaying.signal(SIGKILL);
    CHECK(relaying.wait().status == 128 + SIGKILL);
    if (std::filesystem::file_size(path) > rows * 100) break;
  }
  output_of({"relay", db, "--to", "file:" + path, "--drain"});

  std::map<std::string, std::uint64_t> versions;
  std::istringstream lines(read_file(path));
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind("{\"specversion\"") != 0 || !line.ends_with("}}")) FAIL("torn: " << line);
    std::uint64_t& seen = versions[string_member(line, "stream")];
    const std::uint64_t version = std::stoull(string_member(line, "streamversion"));
    if (version > seen + 1) FAIL("out of order: " << line);
    seen = std::max(seen, version);
  }
  CHECK(versions.size() == 100);
  CHECK(std::ranges::all_of(versions, [](const auto& seen) { return seen.second == rows / 100; }));
}

TEST_CASE_METHOD(Cli, "a relay stops cleanly on a signal, and keeps its cursor") {
  output_of({"append", db, "s", "T"});
  Process relay(command({"relay", db, "--to", "-"}));
  wait_until([&] { return !relay.out().empty(); });
  relay.signal(GENERATE(SIGINT, SIGTERM));
  CHECK(relay.wait().status == 0);
  CHECK(output_of({"relay", db, "--to", "-", "--drain"}).empty());
}

TEST_CASE_METHOD(Cli, "read-only commands work beside a writer, and read follows it") {
  const Store store = Store::open(db).value();
  store.append("a", Expect::any, event_with("1")).value();
  Process all(command({"read", db, "--follow", "--json"}));
  Process one(command({"read", db, "a", "--follow", "--json", "--limit", "2"}));
  wait_until([&] { return !all.out().empty() && !one.out().empty(); });
  for (const char* stream : {"b", "a", "a"}) {
    store.append(stream, Expect::any, event_with("2")).value();
  }
  CHECK(each(json_lines(one.wait().out), "position") == Texts{"1", "3"});
  wait_until([&] { return std::ranges::count(all.out(), '\n') >= 4; });
  all.signal(SIGINT);
  CHECK(all.wait().status == 0);
  CHECK(each(json_lines(all.out()), "position") == Texts{"1", "2", "3", "4"});

  CHECK(json_of({"status", db}).at(0)["position"] == 4);
  CHECK(json_of({"streams", db}).size() == 2);
  CHECK(json_of({"verify", db}).at(0)["events"] == 4);
  CHECK(json_of({"replay", db, "--to", "-"}).size() == 4);
  CHECK(json_of({"outbox", "list", db}).empty());
}

TEST_CASE_METHOD(Cli, "a service without a socket keeps writers out") {
  const Store store = Store::open(db, {.operator_socket = false}).value();
  const Finished refused = run({"append", db, "a", "T", "--lock-timeout", "10ms"});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Catch::Contains("takes no commands"));
  CHECK(json_of({"status", db}).at(0)["service"]["state"] == "unreachable");
}

TEST_CASE_METHOD(Cli, "of concurrent appends that expect one version, exactly one wins") {
  std::list<Process> writers;
  for (int writer = 0; writer < 6; ++writer) {
    writers.emplace_back(command({"append", db, "s", "T", "--expect", "0"}));
  }
  std::map<int, int> statuses;
  for (Process& writer : writers) ++statuses[writer.wait().status];
  CHECK(statuses == std::map<int, int>{{0, 1}, {3, 5}});
}
