#include <atomic>
#include <condition_variable>
#include <mutex>

#include <stela/consume/consumer.hpp>
#include <stela/consume/subscription.hpp>

#include "bank/bank_fixture.hpp"
#include "bank/stela_bank.hpp"
#include "base/uuid.hpp"
#include "harness/check.hpp"
#include "workloads/fixture.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

/// For handlers that write.
HistoryShape short_history(const Settings& settings) {
  return {.streams = settings.streams(), .events_per_stream = 10};
}

BankOptions durable_bank(HistoryShape shape) {
  return {.accounts = shape.streams, .durability = Durability::durable};
}

void catch_up(Run& run, const Store& store, HistoryShape shape, const Handler& handler) {
  const auto elapsed = run.time([&] {
    const auto subscription =
        Subscription::start(store, "benchmark", handler, {.category = Account::category}).value();
    subscription.drain().value();
    subscription.stop().value();
  });
  run.report_rate(shape.events(), elapsed);
}

void subscription_empty(Run& run) {
  const auto shape = fixture_shape(run.settings());
  const StelaBank bank(copy_bank_fixture(run, stela_bank, shape), durable_bank(shape));
  std::uint64_t handled = 0;
  catch_up(run, bank.store(), shape, on<Booked>([&](const Booked&) { ++handled; }));
  check_count("events handled", handled, shape.events());
}

/// Follows one account.
struct Mirror {
  static constexpr auto category = "mirror";
  using Events = Account::Events;

  Account account;

  void apply(const Booked& booking) { account.apply(booking); }
  Decision<Events> decide(const Booked& original) const {
    return account.decide(
        Book<std::string_view>{original.cents(), original.details()->string_view()});
  }
};

void subscription_command(Run& run) {
  const auto shape = short_history(run.settings());
  StelaBank bank(copy_bank_fixture(run, stela_bank, shape), durable_bank(shape));
  const Repository<Mirror> mirrors(bank.store());
  catch_up(run, bank.store(), shape,
           on<Booked>([&](const Booked& booking, const EventView& event, UnitOfWork& work) {
             return work.execute(mirrors, event.stream, booking);
           }));
  audit(bank, 2 * shape.events());
}

/// Hands over a history as fast as the consumer has room.
class HistorySource : public Source {
 public:
  explicit HistorySource(HistoryShape shape) : history_(shape) {}

  Destination origin() const override { return {"benchmark", "orders"}; }

  Result<void> run(Intake& intake, std::stop_token stop) override {
    Random ids(0);
    for (Append append; await_room(intake, stop) && history_.next(append);) {
      const std::string id = Uuid{ids.next(), ids.next()}.str();
      intake.accept({EventView{.stream = append.stream,
                               .version = append.expected + 1,
                               .type = append.events.front().type,
                               .data = append.events.front().data,
                               .id = EventIdView(id),
                               .source = "urn:shop"}});
    }
    intake.caught_up();
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [] { return false; });
    return {};
  }

  void acknowledge(Receipt through) override {
    const std::lock_guard lock(mutex_);
    acknowledged_ = through.value;
    changed_.notify_all();
  }

  std::uint64_t acknowledged() const { return acknowledged_; }

 private:
  bool await_room(const Intake& intake, const std::stop_token& stop) {
    for (std::uint64_t seen = acknowledged_; !intake.has_room(); seen = acknowledged_) {
      std::unique_lock lock(mutex_);
      if (!changed_.wait(lock, stop, [&] { return acknowledged_ != seen; })) return false;
    }
    return true;
  }

  History history_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::atomic<std::uint64_t> acknowledged_ = 0;
};

void inbox(Run& run) {
  const auto shape = short_history(run.settings());
  Stela stela(run.path("store"));
  const auto source = std::make_shared<HistorySource>(shape);
  const Handler copy = [](const EventView& event, UnitOfWork& work) {
    work.append(event.stream, event.version - 1,
                Event{.type = std::string(event.type), .data = std::string(event.data)});
  };
  const auto elapsed = run.time([&] {
    const auto consumer = Consumer::start(stela.store(), "benchmark", source, copy).value();
    consumer.drain().value();
    consumer.stop().value();
  });
  run.report_rate(shape.events(), elapsed);
  check_count("messages acknowledged", source->acknowledged(), shape.events());
  check_count("events after reopening", stela.reopen_and_verify(), shape.events());
}

}  // namespace

void add_handler_workloads(Suite& suite) {
  suite.add("subscription_empty", "stela", subscription_empty);
  suite.add("subscription_command", "stela", subscription_command);
  suite.add("inbox", "stela", inbox);
}

}  // namespace stela::bench
