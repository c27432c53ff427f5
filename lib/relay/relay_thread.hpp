#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <stela/relay/relay.hpp>

#include "base/task_thread.hpp"
#include "delivery/reader.hpp"
#include "delivery/runner.hpp"
#include "store/companion.hpp"

namespace stela {

/// Sets relays apart from a store's other companions.
inline std::string relay_key(const std::string& name) { return "relay/" + name; }

/// Attaches `companion` under the relay's name, which only one may hold at a time.
Result<void> claim_relay(const Store& store, const std::string& name,
                         std::shared_ptr<Companion> companion);

/// A relay, or what works like one: a subscription, or a consumer's handler.
struct RelayPlan {
  /// For messages.
  std::string_view noun = "relay";
  /// Without one, nothing is stored.
  std::optional<std::string> name{};
  std::shared_ptr<Transport> sink{};
  DeliveryOptions options{};
  delivery::Scope scope{};
  std::shared_ptr<delivery::Sidecar> sidecar{};
  /// In place of the store's events. Each of its batches is saved at once.
  std::shared_ptr<delivery::Feed> feed{};
  /// To be rung when `feed` has more.
  std::shared_ptr<Doorbell> doorbell = std::make_shared<Doorbell>();
  std::function<void(const Publication&)> on_dead_letter{};
  /// Set if the sink calls a handler, and times that in these.
  std::shared_ptr<delivery::Meters> handler_meters{};
  /// With this no thread starts, and the caller takes the runner's steps.
  std::optional<delivery::Simulated> simulated{};
};

/// A running relay. Its thread shares in owning it, so that it can be abandoned in a hung send.
class RelayThread final : public Companion, public std::enable_shared_from_this<RelayThread> {
 public:
  static Result<Relay> start(const Store& store, RelayPlan plan);
  /// The same without a handle, so it runs until `stop` or the store's closing.
  static Result<std::shared_ptr<RelayThread>> start_unowned(const Store& store, RelayPlan plan);

  /// Fails as `start` would for a bad setting, a start or a destination, and changes nothing.
  static Result<void> check(const Store& store, const RelayPlan& plan);

  static RelayThread& of(const Relay& relay) { return *relay.thread_; }

  /// The one that has started under this name and not been stopped, if any.
  static std::shared_ptr<RelayThread> find(const Store& store, const std::string& name);

  RelayThread(const Store& store, const RelayPlan& plan);

  /// Frees the relay's name. Later calls return the first one's result.
  Result<void> stop(Deadline deadline);

  /// Whether it has neither been stopped nor ended by itself.
  bool is_running() const { return meters_->is_running; }

  delivery::Runner& runner() { return *runner_; }

  /// Of the store's named relays, subscriptions and inboxes, until they are stopped.
  struct Metered {
    std::string name;
    std::string_view noun;
    std::shared_ptr<const delivery::Meters> meters;
  };
  static std::vector<Metered> meters_of(const Store& store);

  void on_commit() override {
    if (follows_store_) doorbell_->ring();
  }
  void request_stop() override { thread_.request_stop(); }
  void await_stop(Deadline deadline) override;

 private:
  Result<void> launch(RelayPlan plan);
  Result<delivery::Snapshot> starting_ledger(const RelayPlan& plan) const;
  Result<void> finish(Deadline deadline);

  Store store_;
  std::string name_;
  std::string label_;
  /// Empty if it has no name.
  std::string_view named_noun_;
  std::shared_ptr<delivery::Meters> meters_;
  bool follows_store_;
  std::shared_ptr<Doorbell> doorbell_;
  std::once_flag detached_;

  /// Guards starting and finishing.
  std::mutex mutex_;
  std::optional<delivery::Runner> runner_;
  TaskThread thread_;
  std::optional<Result<void>> finished_;
};

}  // namespace stela
