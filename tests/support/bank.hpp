#pragma once

#include <cstdint>
#include <string>

#include <stela/domain/reactions.hpp>

#include "bank_events.hpp"
#include "support/stores.hpp"

namespace stela::testing {

using bank::Deposited;
using bank::Opened;
using bank::Withdrawn;

struct Open {
  std::string owner;
};
struct Deposit {
  std::int64_t cents;
};
struct Withdraw {
  std::int64_t cents;
};

inline Event opened(std::string_view owner) { return event<Opened>({.owner = owner}); }
inline Event deposited(std::int64_t cents) { return event<Deposited>({.cents = cents}); }
inline Event withdrawn(std::int64_t cents) { return event<Withdrawn>({.cents = cents}); }

/// How many events this thread has applied.
inline thread_local int applied = 0;

struct Account {
  static constexpr auto category = "account";
  using Events = stela::Events<Opened, Deposited, Withdrawn>;

  std::string owner;
  std::int64_t cents = 0;

  void apply(const Opened& event) {
    ++applied;
    owner = event.owner()->str();
  }
  void apply(const Deposited& event) {
    ++applied;
    cents += event.cents();
  }
  void apply(const Withdrawn& event) {
    ++applied;
    cents -= event.cents();
  }

  Decision<Events> decide(const Open& command) const {
    if (owner == command.owner) return {};
    return opened(command.owner);
  }
  static Decision<Events> decide(const Deposit& command) { return deposited(command.cents); }
  Decision<Events> decide(const Withdraw& command) const {
    if (command.cents > cents) return refuse("insufficient funds");
    return withdrawn(command.cents);
  }
};

/// The same streams, in the classic style.
class Wallet : public AggregateRoot {
 public:
  static constexpr auto category = "account";
  using Events = Account::Events;

  void deposit(std::int64_t cents) { raise(deposited(cents)); }
  std::int64_t cents() const { return cents_; }

  void apply(const Opened& /*event*/) {}
  void apply(const Deposited& event) { cents_ += event.cents(); }
  void apply(const Withdrawn& event) { cents_ -= event.cents(); }
  auto members() { return std::tie(cents_); }

 private:
  std::int64_t cents_ = 0;
};

inline Store memory_store(StoreOptions options = {}) {
  options.memory_budget = small_budget;
  return Store::in_memory(std::move(options)).value();
}

/// Through a new repository, so from the store and not from a cache.
inline std::int64_t balance(const Store& store, std::string_view id) {
  return Repository<Account>(store, {.snapshot_every = 0}).load(id).value()->cents;
}

inline Texts types_of(const std::vector<RecordedEvent>& events) {
  Texts types;
  for (const EventView& event : events) types.emplace_back(event.type);
  return types;
}

}  // namespace stela::testing
