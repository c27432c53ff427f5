// Input past each stated limit is refused by name, under a cap on memory and processor time.

#include <filesystem>
#include <sys/resource.h>

#include <fmt/core.h>

#include <stela/store/store.hpp>

#include "base/json_parser.hpp"
#include "operations/socket/protocol.hpp"
#include "schema/json.hpp"
#include "schema/schema_file.hpp"
#include "support/process.hpp"
#include "support/stores.hpp"
#include "support/testing.hpp"

namespace stela::testing {
namespace {

using Catch::Contains;

constexpr std::uint64_t most_data_bytes = 384 << 20;
constexpr std::uint64_t most_seconds = 5;

// Sanitizers reserve terabytes, and are slow. Under them the refusals are checked without caps.
#if defined(__has_feature)
// NOLINTNEXTLINE(misc-redundant-expression)
constexpr bool has_caps = !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer);
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool has_caps = false;
#else
constexpr bool has_caps = true;
#endif

/// Caps this process, which under ctest runs only one test.
class Caps {
 public:
  Caps() {
    ::getrlimit(RLIMIT_DATA, &data_);
    ::getrlimit(RLIMIT_CPU, &time_);
    if (!has_caps) return;
    const rlimit data{most_data_bytes, data_.rlim_max};
    const rlimit time{std::clock() / CLOCKS_PER_SEC + 1 + most_seconds, time_.rlim_max};
    REQUIRE((::setrlimit(RLIMIT_DATA, &data) == 0 && ::setrlimit(RLIMIT_CPU, &time) == 0));
  }
  Caps(const Caps&) = delete;
  Caps& operator=(const Caps&) = delete;
  ~Caps() {
    ::setrlimit(RLIMIT_DATA, &data_);
    ::setrlimit(RLIMIT_CPU, &time_);
  }

 private:
  rlimit data_{};
  rlimit time_{};
};

std::string repeated(std::string_view piece, std::size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

/// `pattern` with each number below `count`.
Texts numbered(std::string_view pattern, std::size_t count) {
  Texts texts;
  while (texts.size() < count) texts.push_back(fmt::format(fmt::runtime(pattern), texts.size()));
  return texts;
}

std::string concatenated(const Texts& texts) {
  std::string all;
  for (const std::string& text : texts) all += text;
  return all;
}

template <class T>
void check_refused(const Result<T>& result, const std::string& what, std::size_t limit) {
  CHECK(code_of(result) == ErrorCode::limit_exceeded);
  CHECK_THAT(message_of(result), Contains(what) && Contains(std::to_string(limit)));
  CHECK(message_of(result).size() < 400);
}

TEST_CASE_METHOD(Caps, "a commit may reach each limit, and is refused past it") {
  const auto adding = [](const Event& event, std::string_view stream = "s",
                         const Context& context = {}) {
    return Commit().append(stream, Expect::any, event, context).check();
  };
  using Attempt = std::function<Result<void>(const std::string&)>;
  const std::map<std::string, Attempt> names{
      {"stream", [&](auto& name) { return adding({.type = "T"}, name); }},
      {"tenant", [&](auto& name) { return adding({.type = "T"}, "s", {.tenant = name}); }},
      {"type", [&](auto& name) { return adding({.type = name}); }},
      {"id", [&](auto& name) { return adding({.type = "T", .id = name}); }},
      {"source", [&](auto& name) { return adding({.type = "T", .source = name}); }},
      {"tag", [&](auto& name) { return adding({.type = "T", .tags = {name}}); }},
      {"attribute", [&](auto& name) { return adding({.type = "T", .attributes = {{name, "v"}}}); }},
      {"table", [&](auto& name) { return Commit().put(name, "key", "value").check(); }}};
  for (const auto& [what, attempt] : names) {
    INFO(what);
    CHECK(attempt(std::string(limits::name_bytes, 'n')));
    check_refused(attempt(std::string(limits::name_bytes + 1, 'n')), what, limits::name_bytes);
    check_refused(attempt(std::string(32 << 20, 'n')), what, limits::name_bytes);
  }

  const auto with_attributes = [&](std::size_t count) {
    Event event{.type = "T"};
    for (const std::string& name : numbered("a{}", count)) event.attributes.push_back({name, "v"});
    return adding(event);
  };
  CHECK(with_attributes(limits::attributes));
  CHECK(adding({.type = "T", .tags = numbered("t{}", limits::tags)}));
  for (const std::size_t count : {65, 100'000}) {
    check_refused(with_attributes(count), "attributes", limits::attributes);
    check_refused(adding({.type = "T", .tags = numbered("t{}", count)}), "tags", limits::tags);
  }

  Event large = event_with(std::string(limits::payload_bytes, 'x'));
  CHECK(adding(large));
  Commit events;
  for (int count = 0; count < 1000; ++count) events.append("s", Expect::any, large);
  check_refused(events.check(), "commit", limits::commit_bytes);
  events = {};
  Commit rows;
  for (int count = 0; count < 1000; ++count) rows.put("table", "key", large.data);
  check_refused(rows.check(), "commit", limits::commit_bytes);
  large.data += 'x';
  check_refused(adding(large), "payload", limits::payload_bytes);
}

TEST_CASE_METHOD(Caps, "JSON, payloads and requests are refused past their limits") {
  check_refused(JsonParser().check(repeated("[", 500'000) + repeated("]", 500'000)), "nest",
                limits::json_depth);

  const TempFolder folder;
  write_file(folder / "a.fbs", "table T { next: T; } root_type T;");
  const schema::Layout layout = schema::SchemaFile::read(folder / "a.fbs")->layout_of("").value();
  const auto nested = [&](std::size_t depth) {
    return schema::from_json(layout,
                             repeated(R"({"next":)", depth - 1) + "{}" + repeated("}", depth - 1));
  };
  CHECK(nested(64));
  CHECK_THAT(message_of(nested(65)), Contains("64"));
  CHECK_THAT(message_of(nested(100'000)), Contains("nest"));

  operator_socket::Request request{.operation = "status"};
  for (std::size_t count = 0; count <= operator_socket::max_arguments; ++count) {
    request.arguments.add("", "");
  }
  check_refused(operator_socket::decode_request(encode(request)), "arguments",
                operator_socket::max_arguments);
}

/// Runs shell commands in a folder of their own, where `stela` is the capped program.
struct CappedShell {
  TempFolder folder;

  /// A file that starts so, and goes on with zeros, which take no room.
  void write_enormous(std::string_view name, std::string_view start) const {
    write_file(folder / name, start);
    std::filesystem::resize_file(folder / name, has_caps ? 256 << 20 : 113 << 20);
  }

  void check_refused(const std::string& line, const std::string& what, std::size_t limit) const {
    const std::string caps =
        has_caps ? fmt::format("ulimit -d {}; ulimit -t {};", most_data_bytes >> 10, most_seconds)
                 : "";
    // No file may pass 256 MiB, so that a failure cannot fill the disk.
    const std::string script =
        fmt::format(R"(cd "$1"; ulimit -f 262144; {} stela() {{ "$0" "$@"; }}; {})", caps, line);
    const Finished done = Process({"bash", "-c", script, program("stela"), folder.path()}).wait();
    INFO(line.substr(0, 200));
    CHECK(done.status == 2);
    CHECK_THAT(done.err.substr(0, 600), Contains(what) && Contains(std::to_string(limit)));
    CHECK(done.err.size() < 600);
    CHECK(!std::filesystem::exists(folder / "db"));
  }
};

TEST_CASE_METHOD(CappedShell, "append refuses what is past a limit, and makes no store") {
  check_refused("stela append db s T - </dev/zero", "payload", limits::payload_bytes);
  write_file(folder / "deep", repeated("[", 500'000) + repeated("]", 500'000));
  check_refused("stela append db s T - <deep", "nest", limits::json_depth);
  const std::string name(limits::name_bytes + 1, 'n');
  check_refused("stela append db " + name + " T", "stream", limits::name_bytes);
  check_refused("stela append db s " + name, "type", limits::name_bytes);
  for (const std::string flag : {"id", "tenant", "tag"}) {
    check_refused(fmt::format("stela append db s T --{} {}", flag, name), flag, limits::name_bytes);
  }
  check_refused("stela append db s T --attr source=" + name, "source", limits::name_bytes);
  check_refused("stela append db s T --tag=t{0..64}", "tags", limits::tags);
  check_refused("stela append db s T --attr=a{0..64}=v", "attributes", limits::attributes);
}

TEST_CASE_METHOD(CappedShell, "import refuses endless, enormous and deep records") {
  const auto check_file = [&](const std::string& name, const std::string& what, std::size_t limit) {
    check_refused("stela import db --stream a --type b " + name, what, limit);
  };
  check_file("- </dev/zero", "payload", limits::payload_bytes);
  write_enormous("header.csv", "");
  check_file("header.csv", "payload", limits::payload_bytes);
  write_enormous("cell.csv", "a,b\n1,");
  check_file("cell.csv", "payload", limits::payload_bytes);
  write_enormous("quoted.csv", "a,b\n1,\"\"\"");
  check_file("quoted.csv", "payload", limits::payload_bytes);
  write_enormous("line.jsonl", "{\"a\":1,\"b\":2}\n{\"a\":\"");
  check_file("line.jsonl", "payload", limits::payload_bytes);

  write_file(folder / "wide.csv", "a,b\n1,2" + repeated(",", 1'000'000));
  check_file("wide.csv", "cells", 65'536);
  write_file(folder / "name.csv", "a,b\n1," + std::string(1 << 20, 'n'));
  check_file("name.csv", "type", limits::name_bytes);
  write_file(folder / "deep.json",
             R"({"a":1,"b":2,"c":)" + repeated("[", 500'000) + repeated("]", 500'000) + "}");
  check_file("deep.json", "nest", limits::json_depth);
  write_file(folder / "wide.json", R"({"specversion":"1.0","id":"1","source":"s","type":"T")" +
                                       concatenated(numbered(R"(,"a{}":1)", 100'000)) + "}");
  check_refused("stela import db wide.json", "attributes", limits::attributes);
}

TEST_CASE_METHOD(CappedShell, "import refuses an endless pipe before it fills the disk") {
  const std::string script = R"(cd "$1"; mkdir small; mount -t tmpfs -o size=8m tmpfs small &&
    echo mounted && yes a,b | TMPDIR=small "$0" import db - --stream a --type b)";
  const Finished done =
      Process({"unshare", "-Urm", "bash", "-c", script, program("stela"), folder.path()}).wait();
  if (done.out.empty()) {
    WARN("SKIPPED: no mount is allowed here");
    return;
  }
  CHECK(done.status == 2);
  CHECK_THAT(done.err, Contains("half of the room in small"));
  CHECK(!std::filesystem::exists(folder / "db"));
}

TEST_CASE_METHOD(CappedShell, "schemas and configurations are refused past their limits") {
  check_refused("stela schema add db /dev/zero", "bytes", 4 << 20);
  const std::string event = R"(attribute "stored_as"; attribute "version";
                               table T (stored_as: "T", version: 1) { a: T0; })";
  const auto chain = [](int length) {
    std::string text = fmt::format("table T{} {{ a: int; }}\n", length);
    while (length-- > 0) text += fmt::format("table T{} {{ a: T{}; }}\n", length, length + 1);
    return text;
  };
  write_file(folder / "many.fbs", chain(2048) + event);
  check_refused("stela schema add db many.fbs", "tables", 2048);
  write_enormous("enormous.fbs", "");
  write_file(folder / "including.fbs", "include \"enormous.fbs\";\n" + chain(1) + event);
  check_refused("stela schema add db including.fbs", "bytes", 4 << 20);

  check_refused("stela run db /dev/zero", "bytes", 1 << 20);
  write_file(folder / "dots.toml", repeated("a.", 400'000) + "a = 1");
  check_refused("stela run db dots.toml", "dots", 2000);
  write_file(folder / "deep.toml", "a = " + repeated("[", 500'000));
  check_refused("stela run db deep.toml", "nest", 256);
}

}  // namespace
}  // namespace stela::testing
