#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <stela/transport/source.hpp>

namespace stela::conformance {

/// An `Inbound` that owns its bytes.
struct Heard {
  RecordedEvent event;
  std::string topic{};
  std::string store_id{};
  std::uint32_t store_epoch = 0;
  std::string error{};
};

struct ListenerOptions {
  /// Whether each message is acknowledged as it comes.
  bool acknowledges = true;
  /// There is no room while this many messages are unacknowledged.
  std::size_t room = SIZE_MAX;
  std::chrono::milliseconds stop_patience{60'000};
};

/// Runs a source on a thread of its own, and records what it hands over. Every member is
/// thread-safe.
class Listener {
 public:
  /// Throws if the source does not open.
  explicit Listener(std::shared_ptr<Source> source, ListenerOptions options = {});
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// Leaves out the first `skipped`.
  std::vector<Heard> arrivals(std::size_t skipped = 0) const;
  std::size_t count() const;
  /// How many messages had come when the source first said that it had caught up.
  std::optional<std::size_t> caught_up_at() const;
  std::string trouble() const;
  /// What `Source::run` returned, if it has.
  std::optional<Result<void>> ending() const;

  void acknowledge(Receipt through);
  /// Turning this on also acknowledges what has come so far.
  void set_acknowledging(bool acknowledges);

  /// Returns what `Source::run` did, or `timed_out`.
  Result<void> stop();

 private:
  /// Shared with the thread, which may outlive this if the source hangs.
  class Recorder;
  std::shared_ptr<Recorder> recorder_;
};

}  // namespace stela::conformance
