#pragma once

#include <deque>
#include <thread>
#include <vector>

#include <stela/relay/relay.hpp>
#include <stela/store/store.hpp>

#include "engines/engine.hpp"
#include "harness/clock.hpp"

namespace stela::bench {

/// Calls `submit` until the store has had room for its asynchronous work.
void repeat_while_busy(auto submit) {
  while (true) {
    const Result<void> queued = submit();
    if (queued || queued.error().code != ErrorCode::busy) return queued.value();
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

/// Stela through its public API, with default options.
class Stela : public EventStore {
 public:
  explicit Stela(Path folder, Durability durability = Durability::durable);

  const Store& store() const { return store_; }
  /// Closes the store, and returns how long it then took to open.
  Seconds reopen();

  void append(const Append& append) override;
  void append_async(const Append& append, Completion& completion) override;
  std::uint64_t reopen_and_verify() override;

  void load(const std::string& stream, Digest& digest) override;
  void load_last(const std::string& stream, Digest& digest) override;
  Loader new_loader() override;
  void scan(Digest& digest) override;

  void reset_relay() override;
  void start_relays(std::size_t count) override;
  std::uint64_t finish_relay() override;

  void compact() override;

 private:
  Store open() const;

  Path folder_;
  Durability durability_;
  Store store_;
  /// A count for each relay.
  std::deque<std::uint64_t> published_;
  std::vector<Relay> relays_;
};

}  // namespace stela::bench
