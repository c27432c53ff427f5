#include <algorithm>
#include <fstream>
#include <string>

#include "engines/observing_transport.hpp"
#include "engines/stela.hpp"
#include "harness/check.hpp"
#include "harness/process.hpp"
#include "workloads/fixture.hpp"
#include "workloads/workloads.hpp"

// Each `stela` command that ends by itself and needs no broker, as a whole process.
namespace stela::bench {
namespace {

/// What a command must print: this many lines that contain the text.
struct Output {
  std::string text;
  std::uint64_t lines = 1;
};

Output member(std::string_view name, std::uint64_t value) {
  return {fmt::format(R"("{}":{})", name, value)};
}

/// Runs commands on a copy of a fixture, and reports each as PREFIXNAME_ms.
class Operator {
 public:
  Operator(Run& run, HistoryShape shape, std::string prefix)
      : run_(run),
        shape_(shape),
        prefix_(std::move(prefix)),
        folder_(run.settings().scratch),
        store_(path("store")) {
    std::filesystem::copy(fixture(run.settings(), stela_engine, shape), store_);
    leave_dead_letters();
  }

  void read();
  void deliver();
  void copy();
  void write();
  void remove();

 private:
  /// The first two events, which are in two streams, become dead letters of the default relay.
  void leave_dead_letters() const {
    const Stela stela(store_);
    const auto transport = std::make_shared<Judging>([](const EventView& event) {
      return event.position <= 2 ? Outcome::unsendable("poison") : Outcome::accepted();
    });
    Relay::start(stela.store(), "default", transport).value().drain().value();
  }

  std::string path(std::string_view name) const { return folder_.path() / name; }

  void time(const std::string& name, Command command, const Output& expected) {
    command.insert(command.begin(), stela_program());
    const Seconds elapsed = run_.time([&] { run_program(command, path("output")); });
    run_.report(prefix_ + name + "_ms", 1e3 * elapsed.count());
    check_count(fmt::format("lines of {} with {}", name, expected.text),
                count_lines(path("output"), expected.text), expected.lines);
    std::filesystem::remove(path("output"));
  }

  void time_json(const std::string& name, Command command, const Output& expected) {
    command.emplace_back("--json");
    time(name, std::move(command), expected);
  }

  Run& run_;
  HistoryShape shape_;
  std::string prefix_;
  TemporaryFolder folder_;
  std::string store_;
};

void Operator::read() {
  const Output all_of_stream{stream_name(0), shape_.events_per_stream};
  const Output rare{std::string(History::rare_type), History::rare_events};
  time("version", {"--version"}, {"stela"});
  time_json("status", {"status", store_}, member("position", shape_.events()));
  time_json("metrics", {"metrics", store_}, {"stela_events_total"});
  time_json("health", {"health", store_, "--ready"}, {R"("ready":true)"});
  time_json("streams", {"streams", store_}, {"order-", shape_.streams});
  time("read_all", {"read", store_}, {"order-", shape_.events()});
  time_json("read_stream", {"read", store_, stream_name(0)}, all_of_stream);
  time_json("read_newest", {"read", store_, "--backward", "--limit", "50"}, {"order-", 50});
  time_json("read_type", {"read", store_, "--type", rare.text}, rare);
  time_json("read_tag", {"read", store_, "--tag", std::string(History::rare_tag)}, rare);
  time_json("read_correlation", {"read", store_, "--correlation", "unknown"}, {"", 0});
  time_json("verify", {"verify", store_}, member("events", shape_.events()));
  time_json("repair_sound", {"repair", store_}, {R"("outcome":"sound")"});
}

void Operator::deliver() {
  const auto outbox = [&](const std::string& action, Command rest, const Output& expected) {
    rest.insert(rest.begin(), {"outbox", action, store_});
    time_json("outbox_" + action, std::move(rest), expected);
  };
  outbox("list", {}, {R"("state":"dead")", 2});
  outbox("show", {"1"}, {R"("state":"dead")"});
  outbox("pause", {}, {R"("paused":true)"});
  outbox("resume", {}, {R"("resumed":true)"});
  outbox("skip", {"1"}, member("skipped", 1));
  outbox("redrive", {}, member("redriven", 1));
  outbox("retarget", {}, {R"("retargeted":true)"});
  outbox("remove", {}, {R"("removed":true)"});
  time_json("audit", {"audit", store_, "--limit", "1"}, {R"("action":"remove")"});

  const std::string url = "file:" + path("sent");
  time_json("relay_all", {"relay", store_, "--to", url, "--drain"},
            member("cursor", shape_.events()));
  check_count("events relayed", count_lines(path("sent")), shape_.events());
  std::filesystem::remove(path("sent"));
  time_json("replay_stream", {"replay", store_, "--to", url, "--stream", stream_name(0)},
            member("delivered", shape_.events_per_stream));
  time_json("replay_dry_run", {"replay", store_, "--to", url, "--dry-run"},
            member("delivered", shape_.events()));
}

void Operator::copy() {
  const std::string backups = path("backups");
  const Output whole = member("position", shape_.events());
  time_json("backup", {"backup", store_, backups}, whole);
  time_json("backup_again", {"backup", store_, backups}, whole);
  time_json("backups_list", {"backups", "list", backups}, {whole.text, 2});
  time_json("backups_prune", {"backups", "prune", backups, "--keep", "1"}, member("pruned", 1));
  time_json("backups_check", {"backups", "check", backups}, whole);
  time_json("restore", {"restore", backups, path("restored")}, whole);
}

void Operator::write() {
  time_json("append", {"append", store_, stream_name(0), "Noted", "{}", "--id", "note"},
            member("version", shape_.events_per_stream + 1));
  time_json("read_id", {"read", store_, "--id", "note"}, {"Noted"});

  const std::string rows = path("rows.csv");
  std::ofstream(rows) << "stream,type\n" << stream_name(1) << ",Noted\n";
  time_json("import_row", {"import", store_, rows, "--stream", "stream", "--type", "type"},
            member("imported", 1));

  const std::string schema = path("memo.fbs");
  std::ofstream(schema) << "table Memo { text: string; } root_type Memo;\n";
  time_json("schema_check", {"schema", "check", schema, schema}, {R"("compatible":true)"});
  time_json("schema_add", {"schema", "add", store_, schema, "--type", "Memo"}, {"added"});
  time_json("schema_list", {"schema", "list", store_}, {"Memo"});
  time_json("schema_show", {"schema", "show", store_, "Memo"}, {"root_type"});
}

void Operator::remove() {
  const Output whole_stream = member("events", shape_.events_per_stream);
  time_json("close", {"close", store_, stream_name(2)}, {R"("closed":true)"});
  time_json("reopen", {"reopen", store_, stream_name(2)}, {R"("closed":false)"});
  time_json("truncate", {"truncate", store_, stream_name(2), "--before-version", "51", "--yes"},
            member("events", 50));
  time_json("delete", {"delete", store_, stream_name(3), "--yes"}, whole_stream);
  time_json("compact", {"compact", store_}, {R"("events":)"});
  time_json("erase", {"erase", store_, stream_name(4), "--yes"}, whole_stream);
}

void every_command(Run& run) {
  const HistoryShape small{.streams = 10, .events_per_stream = 100};
  HistoryShape large = fixture_shape(run.settings());
  large.streams = std::max(large.streams, small.streams);
  for (const auto& [shape, prefix] : {std::pair(small, "small_"), std::pair(large, "")}) {
    Operator person(run, shape, prefix);
    person.read();
    person.deliver();
    person.copy();
    person.write();
    person.remove();
  }
}

}  // namespace

void add_every_command_workload(Suite& suite) { suite.add("commands", "stela", every_command); }

}  // namespace stela::bench
