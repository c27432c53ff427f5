#include <stela/stela.hpp>

#include "support/simulated_disk.hpp"
#include "support/stores.hpp"

namespace stela::testing {
namespace {

TEST_CASE("what a relay or a replay has sent survives power loss, however it was committed") {
  const Durability durability = GENERATE(Durability::buffered, Durability::deferred);
  const TempFolder folder;
  const auto disk = std::make_shared<SimulatedDisk>(folder.path());
  const Store store = disk->open_store({.durability = durability}).value();
  const auto transport = std::make_shared<MemoryTransport>();
  const auto surviving = [&] {
    const TempFolder copy;
    disk->copy_after_power_loss(copy.path());
    return open_store(copy).position();
  };

  store.append("a", Expect::any, event_with("1")).value();
  REQUIRE(surviving() == 0);
  replay(store, transport).value();
  CHECK(transport->take().size() == 1);
  CHECK(surviving() == 1);

  const Relay relay = Relay::start(store, "billing", transport, {.start = FromNow()}).value();
  for (int round = 0; round < 3; ++round) {
    store.append("a", Expect::any, event_with("2")).value();
    const Position sent = transport->receive(patiently()).value().event.position;
    CHECK(surviving() == sent);
  }
}

}  // namespace
}  // namespace stela::testing
