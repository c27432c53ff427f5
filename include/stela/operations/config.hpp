#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <stela/consume/consumer.hpp>
#include <stela/relay/relay.hpp>
#include <stela/store/store.hpp>
#include <stela/transport/url.hpp>

namespace stela {

class RunningServices;

/// What a TOML file describes. Before starting it, a program may add what only code can say, such
/// as upcasters. Each `place` is "FILE:LINE", for errors.
struct Config {
  struct RelayEntry {
    std::string name{};
    std::string place{};
    std::shared_ptr<Transport> transport{};
    RelayOptions options{};
  };

  struct ConsumerEntry {
    std::string name{};
    std::string place{};
    std::shared_ptr<Source> source{};
    std::vector<NamedHandler> handlers{};
    ConsumerOptions options{};
  };

  struct FollowerEntry {
    std::string name{};
    std::string place{};
    /// Its default group depends on the store.
    std::function<Result<std::shared_ptr<Source>>(const Store&)> source_for{};
  };

  /// For `Store::open`.
  StoreOptions store{};
  std::vector<RelayEntry> relays{};
  std::vector<ConsumerEntry> consumers{};
  std::vector<FollowerEntry> followers{};

  /// Reads and checks the whole file, and starts nothing. `handlers` must be just those that its
  /// consumers name. A `bad_input` error has a line for each mistake, which starts with its place.
  static Result<Config> load(const std::string& path, const UrlSchemes& schemes,
                             const std::vector<NamedHandler>& handlers = {});
};

/// The running relays, consumers and followers of a `Config`. It keeps the store open, and stops
/// them when it is destroyed. Every member is thread-safe.
class [[nodiscard]] Services {
 public:
  /// Checks what depends on the store, such as a relay that has been publishing elsewhere. A
  /// read-only store will do.
  static Result<void> check(const Store& store, const Config& config);
  /// Checks, and starts them all. After a failure none is running.
  static Result<Services> start(const Store& store, Config config);

  Services(Services&&) noexcept;
  Services& operator=(Services&&) noexcept;
  ~Services();

  /// These throw `Exception` if there is none of that name.
  const Relay& relay(std::string_view name) const;
  const Consumer& consumer(std::string_view name) const;

  /// Waits until `stop` is called or all have ended. If one fails for good, it returns that error
  /// while the others run on. Fails with `timed_out` at `deadline`.
  Result<void> wait(Deadline deadline = Deadline::max()) const;

  /// Stops them all, as `Relay::stop` and `Consumer::stop` do, and returns the first error.
  Result<void> stop() const;
  Result<void> stop(Deadline deadline) const;

 private:
  explicit Services(std::unique_ptr<RunningServices> running);

  std::unique_ptr<RunningServices> running_;
};

}  // namespace stela
