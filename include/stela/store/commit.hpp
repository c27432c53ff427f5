#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <stela/base/context.hpp>
#include <stela/base/event.hpp>
#include <stela/base/result.hpp>
#include <stela/base/types.hpp>
#include <stela/store/read.hpp>

namespace stela {

/// The versions that a stream may be at for an append to succeed. Pass a `Version` or a number to
/// expect exactly that one.
struct Expect {
  static const Expect no_stream;
  static const Expect exists;
  static const Expect any;

  constexpr Expect(Version exactly) : lowest(exactly), highest(exactly) {}
  constexpr Expect(std::uint64_t exactly) : Expect(Version(exactly)) {}
  constexpr Expect(Version from, Version to) : lowest(from), highest(to) {}

  Version lowest;
  Version highest;
};

inline constexpr Expect Expect::no_stream{0};
inline constexpr Expect Expect::exists{1, UINT64_MAX};
inline constexpr Expect Expect::any{0, UINT64_MAX};

/// Borrows events for one call: a braced list, a vector, a span or a single event.
class EventSpan : public std::span<const Event> {
 public:
  EventSpan() = default;
  EventSpan(std::initializer_list<Event> events) : span(events.begin(), events.size()) {}
  EventSpan(const std::vector<Event>& events) : span(events) {}
  EventSpan(std::span<const Event> events) : span(events) {}
  EventSpan(const Event& event) : span(&event, 1) {}
};

/// From the strongest to the weakest.
enum class Durability {
  durable,   ///< Acknowledged once synced to disk: survives power loss.
  buffered,  ///< Acknowledged once handed to the operating system: survives the process's death.
  /// For bulk loads that can be repeated. It skips the log, and survives nothing until the next
  /// `sync`, `close` or commit of another kind, which then takes some tens of milliseconds.
  deferred,
};

/// Appends to any number of streams, table writes and conditions: all is stored, or else nothing.
///
/// Each call checks and copies its input. The first bad input is kept, later calls do nothing, and
/// committing returns the error. One thread at a time may use a `Commit`.
class Commit {
 public:
  /// Adds `events` to `stream` of `context.tenant`. With no events it only checks the version. A
  /// later append to the same stream sees the version that this one leaves. What `context` leaves
  /// empty comes from the `ContextScope`.
  Commit& append(std::string_view stream, Expect expect, EventSpan events,
                 const Context& context = {});

  /// Sets a row of a table: bytes by key, for state that must agree with the events. Table names
  /// that start with "stela." are the library's own.
  Commit& put(TableName table, std::string_view key, std::string_view value);
  Commit& erase(TableName table, std::string_view key);

  // Conditions on the store as it is just before this commit. One that fails is a `conflict`.

  /// The row has this value, or with nothing is absent.
  Commit& expect_row(TableName table, std::string_view key, std::optional<std::string_view> value);

  using Row = std::pair<std::string, std::string>;
  enum class Rest { none, any };
  /// The range starts with `rows`, and with `Rest::none` has no others.
  Commit& expect_rows(TableName table, KeyRange range, std::span<const Row> rows, Rest rest);

  /// No event past `after` matches `query`. It looks at the tenants that `Store::read_all` would.
  Commit& expect_no_match(const Query& query, Position after = {},
                          std::optional<std::string_view> tenant = {});

  /// The first bad input so far, if any.
  Result<void> check() const;

  std::size_t events() const { return events_; }
  /// What counts against `limits::commit_bytes`.
  std::size_t bytes() const { return appends_.size() + rows_.size() + conditions_.size(); }
  bool empty() const { return bytes() == 0; }
  /// Empties the commit and keeps its memory.
  void clear();

 private:
  friend class CommitCodec;

  std::string appends_;
  std::string rows_;
  std::string conditions_;
  std::size_t events_ = 0;
  bool has_chosen_ids_ = false;
  std::optional<Error> error_;
};

struct Appended {
  /// Of the last event. With no events, the store's last position.
  Position position{};
  /// The stream's version after the append.
  Version version{};
  /// The events were stored by an earlier call, whose result this is.
  bool repeated = false;
};

struct Committed {
  /// Of the last event. With no events, the store's last position.
  Position position{};
  /// The stream's version after each `Commit::append`, in the order of the calls.
  std::vector<Version> versions{};
  /// The events were stored by an earlier call, whose result this is. No row was written again.
  bool repeated = false;
};

}  // namespace stela
