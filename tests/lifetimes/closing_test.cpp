// Closing while everything that a store can do is under way.

#include <future>
#include <mutex>
#include <random>
#include <sys/socket.h>
#include <thread>

#include <stela/consume/consumer.hpp>
#include <stela/consume/projection.hpp>
#include <stela/consume/subscription.hpp>
#include <stela/dashboard.hpp>
#include <stela/relay/replay.hpp>
#include <stela/removal/removal.hpp>
#include <stela/store/backup.hpp>

#include "base/write_all.hpp"
#include "consume/queue.hpp"
#include "operations/socket/client.hpp"
#include "relay/ledger_change.hpp"
#include "support/patience.hpp"
#include "support/process.hpp"
#include "support/servers/port.hpp"
#include "support/stores.hpp"
#include "support/testing.hpp"

namespace stela::testing {
namespace {

using namespace std::chrono_literals;

template <class T>
Result<void> outcome_of(const Result<T>& result) {
  return result ? Result<void>() : result.error();
}

/// Threads that each repeat a call until it fails.
class Crowd {
 public:
  void repeat(const std::string& name, std::function<Result<void>()> call) {
    threads_.emplace_back([this, name, call = std::move(call)] {
      Result<void> outcome = call();
      ++started_;
      for (; outcome; outcome = call()) std::this_thread::sleep_for(1ms);
      const std::lock_guard lock(mutex_);
      ends_.emplace(name, outcome.error());
    });
  }

  bool has_started() const { return started_ == threads_.size(); }

  std::map<std::string, Error> ends() {
    threads_.clear();
    return ends_;
  }

 private:
  std::atomic<std::size_t> started_ = 0;
  std::mutex mutex_;
  std::map<std::string, Error> ends_;
  std::vector<std::jthread> threads_;
};

struct Counter {
  static constexpr auto name = "count";

  void apply(const EventView& event, Rows& rows) const { rows.put("last", event.stream, "seen"); }
};

struct Discarding final : Transport {
  Destination destination() const override { return {"nowhere", ""}; }
  void send(std::span<Message> batch, std::stop_token /*stop*/) override {
    for (Message& message : batch) message.outcome = Outcome::accepted();
  }
};

Result<void> ask_dashboard(const Port& port, const std::string& token) {
  const FileDescriptor socket = port.connect();
  (void)write_all(socket, "GET /api/events HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer " +
                              token + "\r\n\r\n");
  std::string status(12, ' ');
  ::recv(socket.get(), status.data(), status.size(), MSG_WAITALL);
  if (status.ends_with("200")) return {};
  return Error{status.ends_with("503") ? ErrorCode::closed : ErrorCode::io, status};
}

Result<void> ask_socket(const std::string& folder) {
  Arguments arguments;
  arguments.add("stream", "socket").add("type", "Happened");
  const auto ignore = [](std::string_view /*report*/) {};
  const auto answer =
      operator_socket::ask(folder, {"append", arguments}, {.report = ignore, .patience = 60s});
  return answer.started ? answer.outcome : Error{ErrorCode::closed, message_of(answer.outcome)};
}

struct Acknowledged {
  std::atomic<std::uint64_t> blocking = 0;
  std::atomic<std::uint64_t> queued = 0;
  std::atomic<std::uint64_t> completed = 0;
};

void add_writers(Crowd& crowd, const Store& store, Acknowledged& counts) {
  crowd.repeat("append", [&] {
    const auto appended = store.append("blocking", counts.blocking.load(), event_with("{}"));
    counts.blocking += appended ? 1 : 0;
    return outcome_of(appended);
  });
  crowd.repeat("append_async", [&] {
    const auto done = [&](const Result<Appended>& appended) {
      counts.completed += appended ? 1 : 0;
    };
    Result<void> queued = store.append_async("async", Expect::any, event_with("{}"), done);
    counts.queued += queued ? 1 : 0;
    return queued;
  });
  crowd.repeat("truncate", [&]() -> Result<void> {
    const auto appended = store.append("old-1", Expect::any, event_with("{}"));
    if (!appended) return appended.error();
    return outcome_of(truncate(store, {.stream = "old-1", .before_version = appended->version}));
  });
  crowd.repeat("erase", [&]() -> Result<void> {
    const auto appended = store.append("secret", Expect::any, event_with("{}"));
    return appended ? outcome_of(erase(store, {.streams = {"secret"}})) : appended.error();
  });
}

void add_readers(Crowd& crowd, const Store& store) {
  const auto ignore = [](const EventView& /*event*/) {};
  crowd.repeat("read", [&, ignore] { return outcome_of(store.read("blocking", ignore)); });
  crowd.repeat("read_all",
               [&, ignore] { return outcome_of(store.read_all({.skip_removed = true}, ignore)); });
  crowd.repeat("wait_for",
               [&] { return outcome_of(store.wait_for(store.position() + 1, patiently())); });
  crowd.repeat("verify", [&] { return outcome_of(store.verify()); });
  crowd.repeat("compact", [&] { return store.compact(); });
  crowd.repeat("replay", [&] {
    return outcome_of(replay(store, std::make_shared<Discarding>(), {.stream = "blocking"}));
  });
  crowd.repeat("a short-lived relay", [&] {
    return outcome_of(Relay::start(store, "brief", std::make_shared<Discarding>()));
  });
}

/// STELA_CLOSINGS says how often, for a longer run.
int closings() {
  const char* given = std::getenv("STELA_CLOSINGS");
  return given == nullptr ? 3 : std::stoi(given);
}

TEST_CASE("closing with everything in flight ends each call with closed, and loses nothing") {
  const int round = GENERATE(range(0, closings()));
  const TempFolder folder;
  const TempFolder shelf;
  Acknowledged counts;
  {
    const Store store = open_store(
        folder, {.durability = round % 2 == 0 ? Durability::durable : Durability::buffered,
                 .memory_budget = 4 * small_budget,
                 .retention = {.max_age = 1ms, .prefixes = {"old-"}}});
    const auto work = [](const EventView& event, UnitOfWork& unit) {
      unit.put("handled", event.stream, "yes");
    };
    const auto queue = std::make_shared<Queue>();
    const Relay relay = Relay::start(store, "out", std::make_shared<Discarding>()).value();
    const Subscription subscription = Subscription::start(store, "sub", work).value();
    const Consumer consumer = Consumer::start(store, "in", queue, work).value();
    const auto mode = round % 3 == 1 ? ProjectionMode::inline_commit : ProjectionMode::background;
    const Projection projection = Projection::start(store, Counter(), {.mode = mode}).value();
    const Port port;
    const std::string token = "a-token-for-the-tests";
    const Dashboard dashboard =
        Dashboard::start(store, {.port = port.number(), .token = Secret::from_value(token)})
            .value();

    Crowd crowd;
    add_writers(crowd, store, counts);
    add_readers(crowd, store);
    crowd.repeat("back_up", [&] { return outcome_of(back_up(store, shelf / "backups")); });
    crowd.repeat("the socket", [&] { return ask_socket(folder.path()); });
    crowd.repeat("the dashboard", [&] { return ask_dashboard(port, token); });
    crowd.repeat("drain", [&] { return outcome_of(relay.drain(patiently())); });
    crowd.repeat("a projection's reader",
                 [&] { return projection.wait_for(store.position() + 1, patiently()); });
    crowd.repeat("a consumer's status", [&, count = 0]() mutable {
      const std::string id = std::to_string(++count);
      queue->push({.stream = "s", .type = "T", .id = EventIdView(id), .source = "urn:other"});
      return outcome_of(consumer.status());
    });
    wait_until([&] { return crowd.has_started(); });
    std::this_thread::sleep_for(1ms * (std::mt19937(round)() % 50));

    {
      const std::jthread rival([&] { (void)store.close(patiently()); });
      CHECK(store.close(patiently()));
    }
    for (const auto& [name, error] : crowd.ends()) {
      INFO(name << ": " << error.message);
      CHECK(std::optional(error.code) == ErrorCode::closed);
    }
  }
  CHECK(counts.completed == counts.queued);
  const Store store = open_store(folder, {.memory_budget = small_budget});
  CHECK(store.verify());
  CHECK(store.version("blocking").value() == counts.blocking.load());
  CHECK(store.version("async").value() == counts.queued.load());
  for (const BackupInfo& backup : check_backups(shelf / "backups").value()) {
    CHECK(backup.damage.empty());
  }
}

TEST_CASE("a relay that starts while its ledger is being changed waits for that") {
  const Store store = Store::in_memory({.memory_budget = small_budget}).value();
  const auto start = [&] {
    return outcome_of(Relay::start(store, "out", std::make_shared<Discarding>()));
  };
  REQUIRE(start());
  std::future<Result<void>> started;
  REQUIRE(with_stopped_ledger(store, "out", [&](delivery::Ledger& /*ledger*/) -> Result<void> {
    started = std::async(std::launch::async, start);
    CHECK(started.wait_for(50ms) == std::future_status::timeout);
    return {};
  }));
  CHECK(started.get());
}

}  // namespace
}  // namespace stela::testing
