#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include <stela/base/types.hpp>

namespace stela {

/// Why a call failed. The names and numbers are stable.
enum class ErrorCode {
  bad_input = 1,       ///< An argument or an input file is malformed.
  limit_exceeded = 2,  ///< A documented size limit was passed.
  conflict = 3,        ///< What the commit expected has changed, such as a stream's version.
  id_reused = 4,       ///< A chosen id is stored already, and this is no repeat of that append.
  not_found = 5,       ///< There is no such store, relay or event.
  in_use = 6,          ///< Another process has the store open, or a relay of that name is running.
  busy = 7,            ///< The commit queue is full. Nothing was written; try again.
  closed = 8,          ///< The store has been closed.
  read_only = 9,       ///< The store was opened for reading.
  disk_full = 10,      ///< The disk is nearly full. Nothing was written; try again.
  io = 11,             ///< The operating system or a destination reported a failure.
  outcome_unknown = 12,  ///< A write or sync failed. Reopen the store to learn if it was stored.
  damaged = 13,          ///< Stored data is missing or fails its checksum.
  newer_format = 14,     ///< A later release of Stela wrote this store.
  timed_out = 15,        ///< A deadline passed.
  incompatible = 16,     ///< A schema would misread events that are stored under its version.
  unreadable = 17,       ///< An event's type, version or bytes are not what this program can read.
  refused = 18,          ///< A command was refused by the rules of its aggregate.
  duplicate = 19,        ///< A value that must be unique is taken.
  handler_failed = 20,   ///< A handler threw, or handlers kept raising events for each other.
  diverged = 21,         ///< A follower met a fork, a gap, or a stream that two stores claim.
  removed = 22,          ///< Events that the call needs have been erased, or removed by retention.
  stream_closed = 23,    ///< The stream has been closed, and takes no more events.
  cancelled = 24,     ///< The caller ended the work, through its progress function or stop token.
  write_failed = 25,  ///< An earlier write failed, so the store takes none until it is reopened.
};

/// The code's name as spelled above.
std::string_view to_string(ErrorCode code);

struct [[nodiscard]] Error {
  ErrorCode code;
  /// Names the cause, for people. The wording may change.
  std::string message;
  /// With `conflict`, the version that the stream is at.
  std::optional<Version> current_version{};
};

/// Thrown by `Result::value()` when there is no value.
class Exception : public std::runtime_error {
 public:
  explicit Exception(Error error) : std::runtime_error(error.message), error_(std::move(error)) {}
  const Error& error() const noexcept { return error_; }

 private:
  Error error_;
};

/// A value or an `Error`, with the member names of `std::expected`. Every way to reach the value
/// throws `Exception` if there is none.
template <class T>
class [[nodiscard]] Result {
 public:
  template <class From = T>
    requires std::is_convertible_v<From, T> && (!std::is_same_v<std::remove_cvref_t<From>, Result>)
  Result(From&& value)  // NOLINT(bugprone-forwarding-reference-overload)
      : state_(std::in_place_index<0>, std::forward<From>(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  bool has_value() const noexcept { return state_.index() == 0; }
  explicit operator bool() const noexcept { return has_value(); }

  T& value() & { return checked(*this); }
  const T& value() const& { return checked(*this); }
  /// By value, so that `for (auto& item : call().value())` does not dangle.
  T value() && { return std::move(checked(*this)); }
  T value_or(T fallback) const& { return has_value() ? value() : std::move(fallback); }

  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T operator*() && { return std::move(*this).value(); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

  const Error& error() const& { return std::get<1>(state_); }
  Error error() && { return std::get<1>(std::move(state_)); }

 private:
  template <class Self>
  static auto& checked(Self& self) {
    if (!self.has_value()) throw Exception(self.error());
    return *std::get_if<0>(&self.state_);
  }

  std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() noexcept : error_(std::nullopt) {}
  Result(Error error) : error_(std::move(error)) {}

  bool has_value() const noexcept { return !error_; }
  explicit operator bool() const noexcept { return has_value(); }

  void value() const {
    if (error_) throw Exception(*error_);
  }

  const Error& error() const& { return error_.value(); }
  Error error() && { return std::move(error_).value(); }

 private:
  std::optional<Error> error_;
};

}  // namespace stela
