#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <stela/domain/aggregate.hpp>

#include "bank_events.hpp"
#include "data/appends.hpp"

namespace stela::bench {

/// `Text` owns the details or borrows them.
template <class Text>
struct Book {
  std::int64_t cents;
  Text details;
};

inline Event booked(std::uint64_t entry, std::int64_t cents, std::string_view details) {
  return event<Booked>({.entry = entry, .cents = cents, .details = details});
}

/// The aggregate of the domain workloads, whose code both engines run.
struct Account {
  static constexpr auto category = "account";
  using Events = stela::Events<Booked>;

  std::int64_t cents = 0;
  std::uint64_t entries = 0;
  /// Entries that did not have the next number.
  std::uint64_t misplaced = 0;

  void apply(const Booked& booking) {
    cents += booking.cents();
    if (booking.entry() != ++entries) ++misplaced;
  }

  template <class Text>
  Decision<Events> decide(const Book<Text>& command) const {
    if (cents + command.cents < 0) return refuse("the account would be overdrawn");
    return booked(entries + 1, command.cents, command.details);
  }

  friend bool operator==(const Account&, const Account&) = default;
};

inline void fold(Account& account, const EventView& event) {
  Account::Events::visit(event, [&](const Booked& booking) { account.apply(booking); }).value();
}

inline constexpr std::int64_t deposit_cents = 250;

/// What an account is after nothing but deposits.
inline Account after_deposits(std::uint64_t count) {
  return {deposit_cents * static_cast<std::int64_t>(count), count};
}

inline std::string account_id(StreamNumber account) {
  return stream_name(account).substr(std::string_view("order-").size());
}
inline std::string account_stream(StreamNumber account) { return "account-" + account_id(account); }
inline std::string account_tag(StreamNumber account) { return "holder:" + account_id(account); }

}  // namespace stela::bench
