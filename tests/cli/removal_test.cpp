#include "cli/cli.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

TEST_CASE_METHOD(Cli, "erase only counts without --yes, and works beside a service") {
  const Store service = Store::open(db).value();
  service.append("ann", 0, {event_with(R"("secret")"), event_with("2")}).value();

  const Finished unconfirmed = run({"erase", db, "ann"});
  CHECK(unconfirmed.status == 2);
  CHECK_THAT(unconfirmed.out, Contains("would erase 2 events in 1 stream"));
  CHECK_THAT(output_of({"read", db, "ann"}), Contains("secret"));
  CHECK(run({"erase", db, "anne", "--yes"}).status == 2);
  CHECK(run({"erase", db, "--tenant", "acme", "--yes"}).status == 2);

  CHECK_THAT(output_of({"erase", db, "ann", "--yes"}),
             Contains("Erased 2 events") && Contains("earlier backups"));
  CHECK(each(json_of({"read", db}), "type") ==
        Texts{"stela.erased", "stela.erased", "stela.erasure"});
  CHECK(json_of({"audit", db}).at(0).at("action") == "erase");
}

TEST_CASE_METHOD(Cli, "reading a truncated stream shows the rest, and says what is gone") {
  for (const char* stream : {"a", "b", "a", "a"}) output_of({"append", db, stream, "T", "1"});
  CHECK(run({"truncate", db, "--committed-before", "now", "--yes"}).status == 2);
  const Finished trial =
      run({"truncate", db, "--all", "--committed-before", "9999-12-31", "--json"});
  CHECK(json_lines(trial.out).at(0).at("events") == 4);
  CHECK(json_lines(trial.out).at(0).at("dry_run") == true);
  CHECK(json_of({"truncate", db, "a", "--before-version", "3", "--yes"}).at(0).at("events") == 2);

  const Finished stream = run({"read", db, "a", "--json"});
  CHECK(each(json_lines(stream.out), "streamversion") == Texts{"3"});
  CHECK_THAT(stream.err, Contains("up to version 2"));
  CHECK_THAT(run({"read", db, "--from", "3"}).err, Contains("removed position 3"));
  CHECK(run({"read", db, "--from", "1"}).status == 1);
  CHECK(json_of({"status", db}).at(0).at("removed") == 2);

  output_of({"delete", db, "b", "--yes"});
  CHECK_THAT(run({"append", db, "b", "T"}).err, Contains("is closed"));
  output_of({"reopen", db, "b"});
  CHECK(json_of({"append", db, "b", "T"}).at(0).at("version") == 2);
}
