#include <stela/relay/relay.hpp>

#include "cli/cli.hpp"

using namespace stela;
using namespace stela::testing;

namespace {

class Picky final : public Transport {
  Destination destination() const override { return {"picky"}; }

  void send(std::span<Message> batch, std::stop_token) override {
    for (Message& message : batch) {
      message.outcome =
          message.event.type == "Poison" ? Outcome::unsendable("too odd") : Outcome::accepted();
    }
  }
};

/// Position 1 is a dead letter that holds back 2, and 3 is published.
struct Stuck : Cli {
  Stuck() {
    const Store store = Store::open(db).value();
    store.append("a", Expect::any, {{.type = "Poison"}, {.type = "Fine"}}).value();
    store.append("b", Expect::any, {{.type = "Fine"}}).value();
    Relay::start(store, "default", std::make_shared<Picky>())->drain(patiently()).value();
  }

  Finished drain() const { return run({"relay", db, "--to", "-", "--drain"}); }
};

}  // namespace

TEST_CASE_METHOD(Stuck, "status and outbox show what is stuck") {
  const Json relay = json_of({"status", db}).at(0)["relays"].at(0);
  CHECK(relay["name"] == "default");
  CHECK(Json{relay["pending"], relay["held"], relay["dead"]} == Json{0, 1, 1});
  const std::vector<Json> stuck = json_of({"outbox", "list", db});
  CHECK(each(stuck, "state") == Texts{"dead", "held"});
  CHECK(stuck.at(0)["position"] == 1);
  CHECK(stuck.at(0)["stream"] == "a");
  CHECK(stuck.at(0)["attempts"] == 1);
  CHECK(stuck.at(0)["error"] == "too odd");
  CHECK(each(json_of({"outbox", "show", db, "3", "2"}), "state") == Texts{"published", "held"});
  CHECK(run({"outbox", "list", db, "--name", "mistyped"}).status == 2);
}

TEST_CASE_METHOD(Stuck, "a dead letter fails a drain until it is redriven") {
  CHECK(drain().status == 2);
  output_of({"outbox", "retarget", db, "--to", "-"});
  CHECK(drain().status == 1);
  CHECK(json_of({"outbox", "redrive", db}).at(0)["redriven"] == 1);
  const Finished drained = drain();
  CHECK(drained.status == 0);
  CHECK(each(json_lines(drained.out), "position") == Texts{"1", "2"});
}

TEST_CASE_METHOD(Stuck, "skip needs positions or a confirmation") {
  CHECK(run({"outbox", "skip", db}).status == 2);
  CHECK(run({"outbox", "skip", db, "--all"}).status == 2);
  const bool all = GENERATE(false, true);
  output_of(all ? Texts{"outbox", "skip", db, "--all", "--yes"} : Texts{"outbox", "skip", db, "1"});
  output_of({"outbox", "retarget", db});
  CHECK(each(json_lines(drain().out), "position") == Texts{"2"});
}

TEST_CASE_METHOD(Stuck, "a relay is started somewhere, paused, resumed and removed") {
  const Texts audit{"relay", db, "--to", "-", "--drain", "--name", "audit", "--start", "3"};
  CHECK(each(json_of(audit), "position") == Texts{"3"});
  output_of({"outbox", "pause", db, "--name", "audit"});
  output_of({"append", db, "b", "Fine"});
  CHECK(run(audit).status == 1);
  output_of({"outbox", "resume", db, "--name", "audit"});
  CHECK(each(json_of(audit), "position") == Texts{"4"});
  output_of({"outbox", "remove", db, "--name", "audit"});
  CHECK(json_of({"status", db}).at(0)["relays"].size() == 1);
}
