#include <filesystem>

#include "cli/cli.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

TEST_CASE_METHOD(Cli, "append checks the version and is safe to repeat") {
  const Texts first{"append", db, "s", "T", "{}", "--expect", "0", "--id", "e1"};
  CHECK(json_of(first).at(0) == Json{{"position", 1}, {"version", 1}, {"repeated", false}});
  CHECK(json_of(first).at(0)["repeated"] == true);
  CHECK(run({"append", db, "s", "T", "--expect", "0"}).status == 3);
  CHECK(run({"append", db, "s", "Other", "--id", "e1"}).status == 2);
  CHECK(output_of({"append", db, "s", "T", "-5", "--expect", "1"}) ==
        "Appended to s at version 2, position 2.\n");
}

TEST_CASE_METHOD(Cli, "append sets attributes, context and other content types") {
  output_of({"append", "--attr", "correlationid=a=b", db, "s", "T", "-", "--attr",
             "schemaversion=2", "--attr", "region=eu", "--content-type", "image/png", "--tenant",
             "acme", "--time", "2024-01-31", "--id", "e1"},
            "\xff\n");
  Json event = json_of({"read", db, "--id", "e1", "--tenant", "acme"}).at(0);
  event.erase("source");
  CHECK(event == R"({"specversion":"1.0","id":"e1","type":"T","time":"2024-01-31T00:00:00Z",
    "subject":"s","stream":"s","streamversion":"1","position":"1","datacontenttype":"image/png",
    "schemaversion":2,"tenant":"acme","correlationid":"a=b","region":"eu","data_base64":"/wo="})"_json);
  CHECK(json_of({"read", db, "s"}).empty());
}

TEST_CASE_METHOD(Cli, "wrong usage and bad input exit with 2 and create no store") {
  const std::vector<Texts> mistakes{{},
                                    {"explode"},
                                    {"outbox"},
                                    {"append", db, "s"},
                                    {"append", db, "s", "T", "{"},
                                    {"append", db, "s", "T", ""},
                                    {"append", db, "s", "T", "--id", ""},
                                    {"append", db, "s", "T", "--expect", "-1"},
                                    {"append", db, "s", "T", "--attr", "Bad=1"},
                                    {"append", db, "s\n", "T"},
                                    {"append", db, "s", "T", "--time", "lunch"},
                                    {"import", db, folder / "missing"},
                                    {"import", db, "-", "--stream", "a"},
                                    {"read", db},
                                    {"streams", db},
                                    {"status", db},
                                    {"verify", db},
                                    {"relay", db, "--to", "-"},
                                    {"replay", db, "--to", "-"},
                                    {"outbox", "pause", db}};
  for (const Texts& arguments : mistakes) {
    CAPTURE(arguments);
    const Finished finished = run(arguments);
    CHECK(finished.status == 2);
    CHECK(finished.out.empty());
    CHECK_THAT(finished.err, Catch::StartsWith("stela: error: "));
    CHECK_FALSE(std::filesystem::exists(db));
  }
}

TEST_CASE_METHOD(Cli, "read selects events") {
  output_of({"import", db, "-", "--stream", "s", "--type", "t", "--time", "at"},
            "s,t,at\na,X,2024-01-03\nb,Y,2024-01-01\na,Y,2024-01-02\na,X,2024-01-04\n");
  output_of({"append", db, "b", "Z", "--tag", "red"});
  const auto positions = [&](Texts arguments) {
    arguments.insert(arguments.begin(), {"read", db});
    return each(json_of(arguments), "position");
  };
  CHECK(positions({"a", "--from", "2"}) == Texts{"3", "4"});
  CHECK(positions({"--from", "2", "--limit", "2"}) == Texts{"2", "3"});
  CHECK(positions({"a", "--backward", "--limit", "2"}) == Texts{"4", "3"});
  CHECK(positions({"--since", "2024-01-02", "--until", "2024-01-04"}) == Texts{"1", "3"});
  CHECK(positions({"--since", "1h"}) == Texts{"5"});
  CHECK(positions({"--type", "Y", "--type", "Z"}) == Texts{"2", "3", "5"});
  CHECK(positions({"--tag", "red"}) == Texts{"5"});
  CHECK(each(json_of({"streams", db}), "stream") == Texts{"a", "b"});
  CHECK(each(json_of({"replay", db, "--to", "-", "--stream", "a", "--from", "3"}), "position") ==
        Texts{"4"});
  CHECK(json_of({"replay", db, "--dry-run", "--type", "Y"}).at(0)["delivered"] == 2);
}

TEST_CASE_METHOD(Cli, "records without ids on standard input are always new") {
  const Texts import{"import", db, "-", "--stream", "s", "--type", "t"};
  output_of(import, "s,t\na,X\n");
  CHECK(json_of(import, "s,t\na,X\n").at(0)["position"] == 2);
}

TEST_CASE_METHOD(Cli, "output for people is aligned, and users' text stays text") {
  output_of({"append", db, "日本", "T", "\x1b[2J\n\u009b\u202e", "--content-type", "text/plain",
             "--time", "2024-01-31"});
  output_of({"append", db, "order-1", "Placed", "--time", "2024-01-31"});
  CHECK(output_of({"read", db}) ==
        "POSITION  TIME                  STREAM   VERSION  TYPE    DATA\n"
        "       1  2024-01-31T00:00:00Z  日本           1  T       \\u001b[2J\\n\\u009b\\u202e\n"
        "       2  2024-01-31T00:00:00Z  order-1        1  Placed\n");
  CHECK_THAT(run({"read", db, "--since", "\x1b[2J\xff"}).err, Contains("\\u001b[2J\\xff"));
}

TEST_CASE_METHOD(Cli, "a password in a URL is never shown") {
  const std::string url = "amqp://user:hunter2@broker.invalid/";
  const std::vector<Texts> mistakes{
      {"relay", db, "--to", url}, {"relay", db, "--to", "-", url}, {"status", url}};
  for (const Texts& arguments : mistakes) {
    CAPTURE(arguments);
    const Finished finished = run(arguments);
    CHECK(finished.status == 2);
    CHECK_THAT(finished.err, Contains("amqp") && !Contains("hunter2"));
  }
}

TEST_CASE_METHOD(Cli, "read --json into import copies a store, and is harmless on the same one") {
  Store::open(db)
      ->append("order-1", Expect::any,
               {{.type = "Spaced", .data = R"({"n": 123456789012345678901234567890})"},
                {.type = "Pretty", .data = "{\n  \"a\": 1\n}\n", .id = "chosen"},
                {.type = "Broken", .data = "{", .schema_version = 3, .tags = {"a,b", "c"}},
                {.type = "Text", .data = "hi", .data_form = DataForm::text},
                {.type = "Foreign", .id = "chosen", .source = "urn:other", .subject = "own"}},
               {.context = {.tenant = "acme", .principal = "ann"}})
      .value();
  const std::string exported = output_of({"read", db, "--json"});
  CHECK(json_of({"import", folder / "copy", "-"}, exported).at(0)["imported"] == 5);
  CHECK(output_of({"read", folder / "copy", "--json"}) == exported);
  CHECK(json_of({"import", db, "-"}, exported).at(0)["skipped"] == 5);
}

TEST_CASE_METHOD(Cli, "a full or closed standard output is a failure, but a reader may leave") {
  output_of({"append", db, "s", "T", "-"}, '"' + std::string(1 << 20, 'x') + '"');
  const auto shell = [&](const std::string& rest) {
    const std::string line = R"("$0" read "$1" --json )" + rest;
    return Process({"bash", "-o", "pipefail", "-c", line, program("stela"), db}).wait();
  };
  CHECK(shell(">/dev/full").status == 1);
  CHECK(shell(">&-").status == 1);
  const Finished left = shell("--follow | head -c 1");
  CHECK(left.status == 0);
  CHECK(left.err.empty());
}

TEST_CASE_METHOD(Cli, "damage exits with 1") {
  output_of({"append", db, "s", "T"});
  CHECK(json_of({"compact", db}).at(0)["events"] == 1);
  CHECK(json_of({"verify", db}).at(0)["events"] == 1);
  for (const auto& file : std::filesystem::recursive_directory_iterator(db)) {
    const auto extension = file.path().extension();
    if (extension == ".sst" || extension == ".log") std::filesystem::resize_file(file, 10);
  }
  const Finished damaged = run({"--json", "verify", db});
  CHECK(damaged.status == 1);
  CHECK(json_lines(damaged.out).at(0)["ok"] == false);
}

TEST_CASE_METHOD(Cli, "a query may be bounded by dates that no event can have") {
  output_of({"append", db, "s", "T"});
  CHECK(json_of({"read", db, "--since", "0001-01-01", "--until", "9999-12-31"}).size() == 1);
  CHECK(json_of({"read", db, "--since", "9999-12-31"}).empty());
  CHECK(run({"append", db, "s", "T", "--time", "9999-12-31"}).status == 2);
}

TEST_CASE_METHOD(Cli, "importing again with other times is an error, not a silent skip") {
  write_file(folder / "in.csv", "case,step,when,year\n1,opened,2024-01-31,2024\n");
  Texts load{"import", db, folder / "in.csv", "--stream", "case", "--type", "step"};
  output_of(load);
  load.insert(load.end(), {"--time", "when"});
  CHECK_THAT(run(load).err, Contains("imported before with other fields"));
  load.back() = "year";
  CHECK_THAT(run(load).err, Contains("--time-format"));
}

TEST_CASE_METHOD(Cli, "a relay waits for a file that cannot be opened yet, and keeps the order") {
  for (const char* stream : {"a", "a", "b"}) output_of({"append", db, stream, "T"});
  Process relay(command({"relay", db, "--to", "file:" + folder / "later/out", "--drain"}));
  wait_until([&] {
    const Json relays = json_of({"status", db}).at(0)["relays"];
    return !relays.empty() && !relays[0]["outage_since"].is_null();
  });
  std::filesystem::create_directory(folder / "later");
  CHECK(relay.wait().status == 0);
  CHECK(each(json_lines(read_file(folder / "later/out")), "position") == Texts{"1", "2", "3"});
}

TEST_CASE_METHOD(Cli, "a relay to a redirected output leaves whole lines when a write fails") {
  for (const char* stream : {"a", "b", "c", "d", "e"}) output_of({"append", db, stream, "T"});
  const std::string filler(1024 * 1024 - 500, '\n');
  write_file(folder / "out", filler);
  const auto relay_with_limit = [&](const std::string& kibibytes) {
    return Process({"bash", "-c", R"(ulimit -f "$1"; exec "$2" relay "$3" --to - --drain >> "$4")",
                    "bash", kibibytes, program("stela"), db, folder / "out"})
        .wait()
        .status;
  };
  CHECK(relay_with_limit("1024") == 1);
  CHECK(relay_with_limit("2048") == 0);
  CHECK(each(json_lines(read_file(folder / "out").substr(filler.size())), "position") ==
        Texts{"1", "2", "3", "4", "5"});
}
