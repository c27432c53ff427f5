// Each place where the store calls its user's code, with each thing that such code may do.

#include <future>
#include <latch>
#include <thread>

#include <stela/consume/consumer.hpp>
#include <stela/consume/projection.hpp>
#include <stela/consume/subscription.hpp>
#include <stela/domain/reactions.hpp>
#include <stela/relay/dead_letters.hpp>
#include <stela/relay/replay.hpp>
#include <stela/removal/removal.hpp>
#include <stela/store/backup.hpp>

#include "consume/queue.hpp"
#include "support/patience.hpp"
#include "support/stores.hpp"
#include "support/testing.hpp"

namespace stela::testing {
namespace {

using namespace std::chrono_literals;

using Hook = std::function<void()>;
/// What keeps the user's code running, such as a relay.
using Owner = std::shared_ptr<void>;

template <class Part>
Owner own(Part part) {
  return std::make_shared<Part>(std::move(part));
}

struct HookedTransport final : Transport {
  Hook hook;
  Outcome outcome;

  explicit HookedTransport(Hook given, Outcome answer = Outcome::accepted())
      : hook(std::move(given)), outcome(std::move(answer)) {}
  Destination destination() const override { return {"hooked", ""}; }
  void send(std::span<Message> batch, std::stop_token /*stop*/) override {
    hook();
    for (Message& message : batch) message.outcome = outcome;
  }
};

struct HookedProjector {
  static constexpr auto name = "hooked";
  Hook hook;

  void apply(const EventView& event, Rows& /*rows*/) const {
    if (event.stream == "cue") hook();
  }
};

Handler handler_for(const Hook& hook) {
  return [hook](const EventView& /*event*/) { hook(); };
}

void append_cue(const Store& store, const Hook& /*hook*/) {
  (void)store.append("cue", Expect::any, event_with("{}"));
}

void raise_cue(UnitOfWork& work) { work.append("cue", Expect::any, event_with("{}")); }

void transact_cue(const Store& store, const Hook& /*hook*/) { (void)transact(store, raise_cue); }

struct Host {
  std::string name;
  /// Whether the hook runs on a thread of the store, and not within `cue`.
  bool is_background = true;
  Owner (*start)(const Store&, const Hook&) = [](const Store&, const Hook&) { return Owner(); };
  /// Makes the hook run.
  void (*cue)(const Store&, const Hook&) = append_cue;
};

std::vector<Host> background_hosts() {
  return {
      {.name = "a transport",
       .start =
           [](const Store& store, const Hook& hook) {
             return own(Relay::start(store, "r", std::make_shared<HookedTransport>(hook)).value());
           }},
      {.name = "a relay's filter",
       .start =
           [](const Store& store, const Hook& hook) {
             const RelayOptions options{
                 .filter = [hook](const EventView&) { return hook(), true; }};
             return own(
                 Relay::start(store, "r", std::make_shared<MemoryTransport>(), options).value());
           }},
      {.name = "a dead letter's callback",
       .start =
           [](const Store& store, const Hook& hook) {
             const auto refusing =
                 std::make_shared<HookedTransport>([] {}, Outcome::unsendable("no"));
             auto watch = on_dead_letter(store, [hook](const DeadLetter&) { hook(); }).value();
             return own(std::pair(std::move(watch), Relay::start(store, "r", refusing).value()));
           }},
      {.name = "a subscription",
       .start =
           [](const Store& store, const Hook& hook) {
             return own(Subscription::start(store, "s", handler_for(hook)).value());
           }},
      {.name = "a projection",
       .start =
           [](const Store& store, const Hook& hook) {
             return own(Projection::start(store, HookedProjector{hook}).value());
           }},
      {.name = "a consumer",
       .start =
           [](const Store& store, const Hook& hook) {
             const auto queue = std::make_shared<Queue>();
             queue->push(
                 {.stream = "s", .type = "T", .id = EventIdView("1"), .source = "urn:other"});
             return own(Consumer::start(store, "c", queue, handler_for(hook)).value());
           }},
      {.name = "a completion",
       .cue =
           [](const Store& store, const Hook& hook) {
             store
                 .append_async("cue", Expect::any, event_with("{}"),
                               [hook](const auto&) { hook(); })
                 .value();
           }},
      {.name = "an asynchronous unit of work", .cue = [](const Store& store, const Hook& hook) {
         transact_async(store, raise_cue, [hook](const auto&) { hook(); }).value();
       }}};
}

std::vector<Host> foreground_hosts() {
  std::vector<Host> hosts{
      {.name = "an inline projection",
       .start =
           [](const Store& store, const Hook& hook) {
             const ProjectionOptions options{.mode = ProjectionMode::inline_commit};
             return own(Projection::start(store, HookedProjector{hook}, options).value());
           }},
      {.name = "a handler before the commit",
       .start = [](const Store& store,
                   const Hook& hook) { return own(before_commit(store, handler_for(hook))); },
       .cue = transact_cue},
      {.name = "a listener",
       .start =
           [](const Store& store, const Hook& hook) {
             return own(listen(store, "Happened", [hook](const EventView&) { hook(); }));
           },
       .cue = transact_cue},
      {.name = "a read's visitor",
       .cue =
           [](const Store& store, const Hook& hook) {
             append_cue(store, hook);
             (void)store.read_all([&](const EventView&) { hook(); });
           }},
      {.name = "a replay's transport",
       .cue =
           [](const Store& store, const Hook& hook) {
             append_cue(store, hook);
             (void)replay(store, std::make_shared<HookedTransport>(hook),
                          {.delivery = {.retry = {.first_delay = 1ms}}});
           }},
      {.name = "a backup's progress",
       .cue =
           [](const Store& store, const Hook& hook) {
             append_cue(store, hook);
             const TempFolder shelf;
             (void)back_up(store, shelf / "b",
                           {.progress = [&](auto, auto) { return hook(), true; }});
           }},
      {.name = "an erasure's progress", .cue = [](const Store& store, const Hook& hook) {
         append_cue(store, hook);
         (void)erase(store, {.streams = {"cue"}}, {.progress = [&](auto, auto) { hook(); }});
       }}};
  for (Host& host : hosts) host.is_background = false;
  return hosts;
}

/// A store whose user's code does `deed`, the first time that it is called.
class Scene {
 public:
  /// The test's only handles. The deed may drop them.
  std::optional<Store> store;
  Owner owner;

  Scene(const Host& host, const std::function<void(Scene&)>& deed) {
    store = open_store(folder_, {.memory_budget = small_budget, .close_timeout = 300ms});
    const Hook hook = [this, progress = progress_, deed, waits = host.is_background] {
      if (progress->has_begun.exchange(true)) return;
      if (waits) progress->cued.wait();
      const std::shared_ptr<void> ending(nullptr,
                                         [progress](void*) { progress->done.set_value(); });
      // This very function may be destroyed by its deed.
      std::function<void(Scene&)>{deed}(*this);
    };
    owner = host.start(*store, hook);
    cue_ = std::jthread([handle = store, cue = host.cue, hook, progress = progress_]() mutable {
      try {
        cue(*handle, hook);
      } catch (...) {  // NOLINT(bugprone-empty-catch): its own exception may reach the caller
      }
      handle.reset();
      progress->cued.count_down();
    });
  }

  void await_deed() {
    if (progress_->done.get_future().wait_until(patiently()) != std::future_status::ready) {
      FAIL_CHECK("the user's code hangs, or was never called");
      std::abort();  // its thread cannot be joined
    }
    cue_.join();
  }

  /// Once all handles are gone, the store opens again and is sound.
  Store reopened() {
    owner.reset();
    store.reset();
    Store again = open_store(folder_, {.memory_budget = small_budget, .lock_timeout = 60s});
    CHECK(again.verify());
    return again;
  }

 private:
  struct Progress {
    std::atomic<bool> has_begun = false;
    std::latch cued{1};
    std::promise<void> done;
  };

  TempFolder folder_;
  std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
  std::jthread cue_;
};

Host each_host() {
  std::vector<Host> hosts = background_hosts();
  for (const Host& host : foreground_hosts()) hosts.push_back(host);
  return GENERATE_COPY(from_range(hosts));
}

TEST_CASE("the user's code may throw anything") {
  const Host host = each_host();
  DYNAMIC_SECTION(host.name) {
    Scene scene(host, [](Scene&) { throw 7; });
    scene.await_deed();
    CHECK(scene.store->append("later", 0, event_with("kept")));
    CHECK(scene.store->close(patiently()));
    CHECK(payloads(events_in(scene.reopened(), "later")) == Texts{"kept"});
  }
}

TEST_CASE("the user's code may call back into the store") {
  const Host host = each_host();
  DYNAMIC_SECTION(host.name) {
    Result<Appended> appended = Appended();
    bool has_read = false;
    Scene scene(host, [&](Scene& own) {
      has_read = own.store->read_all([](const EventView&) {}) && own.store->get("table", "key");
      appended = own.store->append("within", 0, event_with("kept"));
      (void)own.store->sync();
    });
    scene.await_deed();
    CHECK(has_read);
    // It is part of a commit, which cannot wait for a later one.
    const bool is_refused = host.name == "an inline projection";
    CHECK(appended.has_value() == !is_refused);
    CHECK(events_in(scene.reopened(), "within").size() == (is_refused ? 0 : 1));
  }
}

TEST_CASE("the user's code may close the store") {
  const Host host = each_host();
  DYNAMIC_SECTION(host.name) {
    Result<void> closed;
    Scene scene(host, [&](Scene& own) { closed = own.store->close(); });
    scene.await_deed();
    const bool is_refused = host.name == "an inline projection";
    CHECK(code_of(scene.store->append("later", 0, event_with("{}"))) ==
          (is_refused ? std::nullopt : std::optional(ErrorCode::closed)));
    CHECK(code_of(closed) == (is_refused ? std::optional(ErrorCode::bad_input) : std::nullopt));
    scene.reopened();
  }
}

TEST_CASE("the user's code may drop its own owner and the store's last handle") {
  const Host host = each_host();
  DYNAMIC_SECTION(host.name) {
    Scene scene(host, [](Scene& own) {
      own.store.reset();
      own.owner.reset();
    });
    scene.await_deed();
    CHECK(scene.reopened().position() >= 1);
  }
}

TEST_CASE("closing does not wait past its deadline for code that blocks, which may then go on") {
  const Host host = each_host();
  DYNAMIC_SECTION(host.name) {
    std::latch entered(1);
    std::promise<void> release;
    std::optional<ErrorCode> late;
    Scene scene(host, [&](Scene& own) {
      entered.count_down();
      release.get_future().wait();
      late = code_of(own.store->append("late", 0, event_with("{}")));
    });
    entered.wait();
    auto closing = std::async(std::launch::async, [&] {
      return scene.store->close(std::chrono::steady_clock::now() + 20ms);
    });
    // A commit that was accepted is finished, however long its projection takes.
    const bool is_commit = host.name == "an inline projection";
    const auto waited = closing.wait_for(is_commit ? 50ms : 20s);
    release.set_value();
    CHECK((waited == std::future_status::ready) == !is_commit);
    closing.wait();
    scene.await_deed();
    CHECK(late.has_value());
    CHECK(events_in(scene.reopened(), "late").empty());
  }
}

TEST_CASE("an inline projection may drop the last handle within an asynchronous commit") {
  Host host = foreground_hosts().front();
  host.is_background = true;
  host.cue = [](const Store& store, const Hook& /*hook*/) {
    store.append_async("cue", 0, event_with("kept"), {}).value();
  };
  Scene scene(host, [](Scene& own) {
    own.store.reset();
    own.owner.reset();
  });
  scene.await_deed();
  CHECK(payloads(events_in(scene.reopened(), "cue")) == Texts{"kept"});
}

TEST_CASE("a clock that throws fails the commit, and no later one") {
  std::atomic<bool> is_broken = false;
  const auto clock = [&] { return is_broken ? throw std::runtime_error("no time") : Time(); };
  const Store store = Store::in_memory({.memory_budget = small_budget, .clock = clock}).value();
  is_broken = true;
  CHECK_THAT(message_of(store.append("s", 0, event_with("{}"))), Catch::Contains("no time"));
  is_broken = false;
  CHECK(store.append("s", 0, event_with("{}")));
}

}  // namespace
}  // namespace stela::testing
