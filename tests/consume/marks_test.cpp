#include "consume/subscription_sink.hpp"
#include "support/stores.hpp"

namespace stela::testing {
namespace {

// After a crash, an event whose work is done can still show as retrying.
TEST_CASE("work is not done again if its event is skipped while it is being retried") {
  const Store store = Store::in_memory().value();
  store.append("order", Expect::any, event_with("1")).value();
  const RecordedEvent event = events_of(store).front();
  const auto book = [](const EventView& /*event*/, UnitOfWork& work) {
    work.append("book", Expect::any, event_with("booked"));
  };
  consume::SubscriptionSink sink(store, "books", book, {});
  delivery::Snapshot saved{
      .cursor = {.position = 1},
      .lanes = {{.stream = "order", .version = 1, .position = 1, .failed_at = Time()}}};
  sink.start(saved).value();
  Message message{event};
  sink.send({&message, 1}, {});

  delivery::Ledger ledger(saved);
  ledger.skip(std::vector<Position>{1}, {}).value();
  sink.after_save(ledger).value();
  sink.send({&message, 1}, {});
  CHECK(store.version("book").value() == Version(1));
}

}  // namespace
}  // namespace stela::testing
