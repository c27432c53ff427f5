#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <stela/relay/relay.hpp>

#include "support/conformance.hpp"
#include "support/process.hpp"
#include "support/stores.hpp"

namespace stela::testing {

/// A store whose events a test sends to a broker.
struct Publishing {
  TempFolder folder;
  Store store = open_store(folder, {.memory_budget = small_budget});

  /// Round robin over "order-0", "order-1" and so on.
  void append(std::size_t events, std::size_t streams = 1) const {
    Commit commit;
    for (std::size_t index = 0; index < events; ++index) {
      commit.append("order-" + std::to_string(index % streams), Expect::any,
                    event_with(std::to_string(index)));
    }
    store.commit(commit).value();
  }

  Relay start(std::shared_ptr<Transport> transport, const std::string& name = "out") const {
    const RetryPolicy brisk{.max_probe_delay = std::chrono::milliseconds(100)};
    return Relay::start(store, name, std::move(transport), {.retry = brisk}).value();
  }

  void publish(std::shared_ptr<Transport> transport, const std::string& name = "out") const {
    REQUIRE(start(std::move(transport), name).drain(patiently()).value().undelivered() == 0);
  }

  /// Why a relay cannot start.
  std::string refusal_of(std::shared_ptr<Transport> transport) const {
    return message_of(Relay::start(store, "refused", std::move(transport)));
  }
};

/// Waits until the relay's last error has `words`, and checks that nothing was spent on that.
inline void await_outage(const Relay& relay, const std::string& words) {
  RelayStatus status;
  const Deadline deadline = patiently();
  wait_until([&] {
    status = relay.status().value();
    return status.last_error.find(words) != std::string::npos ||
           Deadline::clock::now() > deadline - std::chrono::seconds(20);
  });
  REQUIRE_THAT(status.last_error, Catch::Contains(words));
  CHECK(status.dead == 0);
  CHECK(status.undelivered() != 0);
}

inline void await_caught_up(const Listener& listener) {
  wait_until([&] { return listener.caught_up_at().has_value(); });
}

inline void await_count(const Listener& listener, std::size_t count) {
  wait_until([&] { return listener.count() >= count; });
}

/// All that a source has for now.
inline std::vector<conformance::Heard> read_to_end(std::shared_ptr<Source> source) {
  const Listener listener(std::move(source));
  await_caught_up(listener);
  return listener.arrivals();
}

/// How many events a consumer that drops repeats would have. Fails if one came before its turn.
inline std::size_t count_in_order(const std::vector<conformance::Heard>& arrivals) {
  std::map<std::string_view, Version> versions;
  std::size_t count = 0;
  for (const auto& arrival : arrivals) {
    Version& reached = versions[arrival.event.stream];
    if (arrival.event.version <= reached) continue;
    if (arrival.event.version != ++reached) {
      FAIL(arrival.event.stream << " went on to version " << arrival.event.version.value
                                << " without " << reached.value);
    }
    ++count;
  }
  return count;
}

}  // namespace stela::testing
