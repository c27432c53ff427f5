#pragma once

#include <optional>

#include <stela/relay.hpp>
#include <stela/store.hpp>

#include "engines/engine.hpp"
#include "harness/clock.hpp"

namespace stela::bench {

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
  void scan(Digest& digest) override;

  void reset_relay() override;
  void start_relay() override;
  std::uint64_t finish_relay() override;

  void compact() override;

 private:
  Store open() const;

  Path folder_;
  Durability durability_;
  Store store_;
  std::uint64_t published_ = 0;
  std::optional<Relay> relay_;
};

}  // namespace stela::bench
