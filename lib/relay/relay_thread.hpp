#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>

#include <stela/relay.hpp>

#include "delivery/runner.hpp"
#include "store/companion.hpp"

namespace stela {

/// Sets relays apart from a store's other companions and cursors.
inline constexpr std::string_view relay_prefix = "relay/";

inline std::string relay_key(const std::string& name) { return std::string(relay_prefix) + name; }

inline Deadline default_stop_deadline() {
  return std::chrono::steady_clock::now() + std::chrono::seconds(10);
}

/// Attaches `companion` under the relay's name, which only one may hold at a time.
Result<void> claim_relay(const Store& store, const std::string& name,
                         std::shared_ptr<Companion> companion);

/// A running relay. Its thread shares in owning it, so that it can be abandoned in a hung send.
class RelayThread final : public Companion, public std::enable_shared_from_this<RelayThread> {
 public:
  RelayThread(const Store& store, std::string name)
      : store_(non_owning(store)), name_(std::move(name)) {}

  Result<void> start(std::shared_ptr<Transport> transport, RelayOptions options);
  /// Frees the relay's name. Later calls return the first one's result.
  Result<void> stop(Deadline deadline);

  /// Only after `start` has succeeded.
  delivery::Runner& runner() { return *runner_; }

  void on_commit() override { doorbell_.ring(); }
  void request_stop() override { stop_.request_stop(); }
  void await_stop(Deadline deadline) override;

 private:
  Result<void> launch(std::shared_ptr<Transport> transport, RelayOptions options);
  Result<void> finish(Deadline deadline);
  bool has_started();

  Store store_;
  std::string name_;
  delivery::Doorbell doorbell_;
  std::stop_source stop_;
  std::once_flag detached_;

  /// Guards starting and finishing.
  std::mutex mutex_;
  std::optional<delivery::Runner> runner_;
  std::thread thread_;
  Result<void> finished_;
};

}  // namespace stela
