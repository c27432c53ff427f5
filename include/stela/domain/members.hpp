#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

// A struct's members, in order. They are found by themselves in a struct with up to 20, all public,
// and with no base class, constructor or C array. Any other class lists its own:
//
//     auto members() { return std::tie(total_, lines_); }
namespace stela::detail {

inline constexpr std::size_t most_members = 20;

template <std::size_t>
struct AnyMember {
  template <class T>
  operator T() const;
};

template <class Derived>
struct AnyBase {
  template <class T>
    requires std::is_base_of_v<T, Derived> && (!std::is_same_v<T, Derived>)
  operator T() const;
};

template <class T, std::size_t... Index>
constexpr bool takes_braces(std::index_sequence<Index...>) {
  return requires { T{AnyMember<Index>()...}; };
}

/// Braces let a C array take one value for each element, and parentheses do not.
template <class T, std::size_t... Index>
constexpr bool takes_parentheses(std::index_sequence<Index...>) {
  return sizeof...(Index) < 2 || requires { T(AnyMember<Index>()...); };
}

template <class T, std::size_t Count = most_members + 1>
constexpr std::size_t member_count() {
  if constexpr (Count == 0 || takes_braces<T>(std::make_index_sequence<Count>())) {
    return Count;
  } else {
    return member_count<T, Count - 1>();
  }
}

template <class T>
concept HasBase = requires { T{AnyBase<T>()}; };

template <class T, class Member>
inline constexpr bool declares = false;
template <class T, class Function>
inline constexpr bool declares<T, Function T::*> = true;

template <class T>
inline constexpr bool is_tie = false;
template <class... Members>
inline constexpr bool is_tie<std::tuple<Members&...>> = true;

/// An inherited list would lack members, and copies of them could not be read back into.
template <class T>
concept ListsMembers =
    declares<T, decltype(&T::members)> && is_tie<decltype(std::declval<T&>().members())>;

template <class T>
concept HasMembers =
    ListsMembers<T> ||
    (std::is_class_v<T> && std::is_aggregate_v<T> && !HasBase<T> &&
     member_count<T>() <= most_members && (member_count<T>() > 0 || std::is_empty_v<T>) &&
     takes_parentheses<T>(std::make_index_sequence<member_count<T>()>()));

template <ListsMembers T>
auto members_of(T& value) {
  return value.members();
}

template <class T>
auto members_of([[maybe_unused]] T& value) {
  // clang-format off
#define STELA_TIE(count, ...) \
  if constexpr (member_count<T>() == (count)) { auto& [__VA_ARGS__] = value; return std::tie(__VA_ARGS__); }
  STELA_TIE(1, a)
  STELA_TIE(2, a, b)
  STELA_TIE(3, a, b, c)
  STELA_TIE(4, a, b, c, d)
  STELA_TIE(5, a, b, c, d, e)
  STELA_TIE(6, a, b, c, d, e, f)
  STELA_TIE(7, a, b, c, d, e, f, g)
  STELA_TIE(8, a, b, c, d, e, f, g, h)
  STELA_TIE(9, a, b, c, d, e, f, g, h, i)
  STELA_TIE(10, a, b, c, d, e, f, g, h, i, j)
  STELA_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
  STELA_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
  STELA_TIE(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  STELA_TIE(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  STELA_TIE(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  STELA_TIE(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  STELA_TIE(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  STELA_TIE(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  STELA_TIE(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  STELA_TIE(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
#undef STELA_TIE
  // clang-format on
  if constexpr (member_count<T>() == 0) return std::tie();
}

}  // namespace stela::detail
