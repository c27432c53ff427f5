#include <stela/domain/repository.hpp>

#include "follow/topic.hpp"
#include "tally_events.hpp"

using namespace stela;
using namespace stela::testing;

namespace {

struct Tally {
  static constexpr auto category = "tally";
  using Events = stela::Events<tally::Counted>;

  int total = 0;

  void apply(const tally::Counted& counted) { total += counted.amount(); }
};

}  // namespace

TEST_CASE("an aggregate is not loaded past a placeholder, unless an upcaster says how") {
  const Publishing primary;
  const Publishing follower;
  Topic topic;
  topic.answer = [](const EventView& event) {
    return event.version == 2 && event.type != skipped_type ? Outcome::unsendable("too large")
                                                            : Outcome::accepted();
  };
  primary.store.append("tally-1", 0, std::vector(3, event<tally::Counted>({.amount = 1}))).value();
  const Relay relay = primary.start(topic.transport());
  relay.drain(patiently()).value();
  relay.skip_all().value();
  relay.drain(patiently()).value();
  topic.drain_into(follower.store).value();

  const auto loaded = Repository<Tally>(follower.store).load("1");
  CHECK(code_of(loaded) == ErrorCode::unreadable);
  CHECK_THAT(message_of(loaded), Catch::Contains("was skipped"));

  Upcasters dropping = Tally::Events::upcasters();
  dropping.add(skipped_type, 0, [](const EventView&) { return Upcast(); });
  CHECK(Repository<Tally>(follower.store, {.upcasters = dropping}).load("1").value()->total == 2);
}
