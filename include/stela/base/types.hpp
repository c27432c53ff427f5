#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>

namespace stela {

/// Nanoseconds since 1970 in UTC, which covers the years 1678 to 2261.
using Time = std::chrono::sys_time<std::chrono::nanoseconds>;

using Deadline = std::chrono::steady_clock::time_point;

/// An event's number in some sequence. Numbers of different sequences do not mix.
template <class Sequence>
struct Ordinal {
  std::uint64_t value = 0;

  constexpr Ordinal() = default;
  constexpr Ordinal(std::uint64_t number) : value(number) {}

  constexpr Ordinal& operator++() {
    ++value;
    return *this;
  }
  friend constexpr auto operator<=>(Ordinal, Ordinal) = default;
  friend constexpr Ordinal operator+(Ordinal from, std::uint64_t n) { return from.value + n; }
  friend constexpr Ordinal operator-(Ordinal from, std::uint64_t n) { return from.value - n; }
};

/// An event's number in its stream: 1, 2, 3. An empty stream is at 0.
using Version = Ordinal<struct StreamSequence>;

/// An event's number in the whole store: 1, 2, 3, without gaps. An empty store is at 0.
using Position = Ordinal<struct StoreSequence>;

/// Borrows a callable for the length of one call. The callable may return nothing, or `false` to
/// stop.
template <class... Args>
class Visitor {
 public:
  template <class Callable>
    requires std::is_invocable_v<Callable&, Args...> &&
                 (!std::is_same_v<std::remove_cvref_t<Callable>, Visitor>)
  Visitor(Callable&& callable)  // NOLINT(bugprone-forwarding-reference-overload)
      : callable_(const_cast<void*>(static_cast<const void*>(std::addressof(callable)))),
        call_([](void* erased, Args... args) -> bool {
          auto& target = *static_cast<std::remove_reference_t<Callable>*>(erased);
          if constexpr (std::is_void_v<std::invoke_result_t<Callable&, Args...>>) {
            target(args...);
            return true;
          } else {
            return target(args...);
          }
        }) {}

  bool operator()(Args... args) const { return call_(callable_, args...); }

 private:
  void* callable_;
  bool (*call_)(void*, Args...);
};

}  // namespace stela
