#include <future>

#include <stela/cloudevents/cloudevents.hpp>

#include "base/event_content.hpp"
#include "conformance/samples.hpp"
#include "follow/topic.hpp"
#include "support/simulated_disk.hpp"

using namespace stela;
using namespace stela::testing;
using Catch::Contains;

namespace {

struct Following {
  Publishing primary;
  Publishing follower;
  Topic topic;

  std::string divergence() {
    const Result<Followed> followed = topic.drain_into(follower.store);
    CHECK(code_of(followed) == ErrorCode::diverged);
    return message_of(followed);
  }
};

std::string json_without_position(EventView event) {
  event.position = {};
  std::string json;
  write_cloudevent(json, event);
  return json;
}

}  // namespace

TEST_CASE_METHOD(Following, "a follower has the same streams, versions, ids, times and context") {
  primary.store.commit(conformance::sample_events()).value();
  primary.append(40'000, 700);  // several batches
  primary.publish(topic.transport());
  {
    const ContextScope unrelated({.tenant = "other", .principal = "operator"});
    const Followed followed = topic.drain_into(follower.store).value();
    CHECK(followed.finished);
    CHECK(primary.store.position() == followed.stored);
  }
  const auto sorted = [](const Store& store) {
    Texts events;
    for (const auto& event : events_of(store)) events.push_back(json_without_position(event));
    std::ranges::sort(events);
    return events;
  };
  CHECK((sorted(follower.store) == sorted(primary.store)));
  CHECK(follower.store.verify());
}

TEST_CASE_METHOD(Following, "repeats are dropped, within a batch and after a restart") {
  primary.append(6, 2);
  primary.publish(topic.transport());
  primary.publish(topic.transport(), "again");
  CHECK(topic.drain_into(follower.store).value().repeated == 6);
  primary.append(2, 2);
  primary.publish(topic.transport());
  const Followed second = topic.drain_into(follower.store).value();
  CHECK(second.repeated == 12);
  CHECK(second.stored == 2);
  CHECK(follower.store.position() == Position(8));
}

TEST_CASE_METHOD(Following, "the broker hears only of what would survive a power loss") {
  primary.append(20, 3);
  primary.publish(topic.transport());
  const TempFolder folder;
  const auto disk = std::make_shared<SimulatedDisk>(folder.path());
  const Store store = disk->open_store({.durability = Durability::buffered}).value();
  Receipt acknowledged;
  topic.on_acknowledgement = [&](Receipt through) {
    const TempFolder copy;
    disk->copy_after_power_loss(copy.path());
    CHECK(open_store(copy).position() >= through.value);
    acknowledged = through;
  };
  topic.drain_into(store).value();
  CHECK(acknowledged == Receipt(20));
}

TEST_CASE_METHOD(Following,
                 "a gap stops a follower, which keeps and acknowledges what came before") {
  primary.append(5);
  primary.publish(topic.transport());
  topic.entries.erase(topic.entries.begin() + 2);
  Receipt acknowledged;
  topic.on_acknowledgement = [&](Receipt through) { acknowledged = through; };
  CHECK_THAT(divergence(), Contains("a gap at version 4 of the stream \"order-0\"") &&
                               Contains("only up to version 2"));
  CHECK(follower.store.position() == Position(2));
  CHECK(acknowledged == Receipt(2));
}

TEST_CASE_METHOD(Following, "another event at a held version is a fork") {
  primary.append(2);
  primary.publish(topic.transport());
  if (GENERATE(false, true)) topic.drain_into(follower.store).value();
  EventView other = topic.entries[1].event;
  SECTION("by its id") { other.id = EventIdView("another"); }
  SECTION("by its payload") { other.data = "\"another\""; }
  topic.entries.push_back({RecordedEvent(other), topic.entries[1].sender});
  CHECK_THAT(divergence(), Contains("a fork at version 2"));
}

TEST_CASE_METHOD(Following, "an id that is held at another place is a fork") {
  primary.append(2);
  primary.publish(topic.transport());
  EventView moved = topic.entries[0].event;
  moved.version = 3;
  SECTION("in its stream") {}
  SECTION("in another") {
    moved.stream = "other";
    moved.version = 1;
  }
  topic.entries.push_back({RecordedEvent(moved), topic.entries[0].sender});
  CHECK_THAT(divergence(), Contains("at another place"));
  CHECK(follower.store.position() == Position(2));
}

TEST_CASE_METHOD(Following, "one follower merges many stores, but not two that share a stream") {
  const Publishing billing;
  Topic invoices;
  primary.append(3000, 10);
  primary.publish(topic.transport());
  billing.store.append("invoice-1", Expect::any, std::vector(3000, event_with("1"))).value();
  billing.store.append("order-0", Expect::any, event_with("1"), {.context = {.tenant = "b"}})
      .value();
  billing.publish(invoices.transport());
  auto other = std::async(std::launch::async, [&] { return invoices.drain_into(follower.store); });
  CHECK(topic.drain_into(follower.store).value().stored == 3000);
  CHECK(other.get().value().stored == 3001);

  billing.store.append("order-0", Expect::any, event_with("1")).value();
  billing.publish(topic.transport());
  CHECK_THAT(divergence(), Contains("two stores claim") && Contains(primary.store.info().id) &&
                               Contains(billing.store.info().id));
}

TEST_CASE_METHOD(Following, "a stream that the follower wrote itself is not continued") {
  follower.append(1);
  primary.append(2);
  primary.publish(topic.transport());
  topic.entries.erase(topic.entries.begin());
  CHECK_THAT(divergence(), Contains("two stores claim") && Contains(follower.store.info().id));
}

TEST_CASE_METHOD(Following, "a follower notices what others append to a stream that it has met") {
  constexpr std::size_t events = 20'000;  // more than one commit
  primary.append(events);
  primary.publish(topic.transport());
  const bool is_the_same = GENERATE(false, true);
  bool has_appended = false;
  topic.on_acknowledgement = [&](Receipt through) {
    if (std::exchange(has_appended, true)) return;
    const Event next =
        is_the_same ? copy_of(topic.entries.at(through.value).event) : event_with("0");
    follower.store.append("order-0", through.value, next).value();
  };
  if (is_the_same) {
    const Followed followed = topic.drain_into(follower.store).value();
    CHECK((followed.stored == events - 1 && followed.repeated == 1));
  } else {
    CHECK_THAT(divergence(), Contains("is not the one that this store has there"));
  }
}

TEST_CASE_METHOD(Following, "messages that are no store's events are counted and passed") {
  topic.entries.push_back(
      {RecordedEvent({.stream = "till", .type = "T", .id = EventIdView("1")}), {}});
  primary.append(1);
  primary.publish(topic.transport());
  const Followed followed = topic.drain_into(follower.store).value();
  CHECK(followed.ignored == 1);
  CHECK(followed.stored == 1);
}

TEST_CASE_METHOD(Following, "a follower ends at its stop, or when its store closes") {
  primary.append(1);
  primary.publish(topic.transport());
  std::stop_source stop;
  auto running = std::async(std::launch::async, [&] {
    return follow(follower.store, topic.source(), {.stop = stop.get_token()});
  });
  follower.store.wait_for(1, patiently()).value();
  if (GENERATE(false, true)) {
    stop.request_stop();
  } else {
    follower.store.close().value();
  }
  CHECK(!running.get().value().finished);
}
