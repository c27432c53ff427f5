#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <stela/base/types.hpp>
#include <stela/domain/members.hpp>

// Plain values as bytes, for rows, snapshots and the fingerprints of commands. The bytes are CBOR.
namespace stela {
namespace detail {

class PlainWriter {
 public:
  explicit PlainWriter(std::string& out) : out_(out) {}

  void null();
  void boolean(bool value);
  void natural(std::uint64_t value);
  void integer(std::int64_t value);
  void real(double value);
  void text(std::string_view value);
  void list(std::size_t size);
  /// Values that are encoded already, so that equal sets give equal bytes.
  void sorted(std::vector<std::string> values);

 private:
  std::string& out_;
};

/// After anything unexpected it yields zeros and stays failed.
class PlainReader {
 public:
  /// Unless `exact`, a struct may have more or fewer members than were written.
  PlainReader(std::string_view bytes, bool exact) : rest_(bytes), exact_(exact) {}

  /// Takes a null if one is next.
  bool null();
  bool boolean();
  std::uint64_t natural(std::uint64_t most);
  std::int64_t integer(std::int64_t least, std::int64_t most);
  double real();
  std::string_view text();
  std::size_t list();
  /// The start of a struct with `members`: how many were written.
  std::size_t record(std::size_t members);
  /// Passes over one value, and describes it in `shown` if that is given.
  void skip(std::string* shown = nullptr, int depth = 0);

  void fail();
  bool failed() const { return failed_; }
  bool succeeded() const { return !failed_ && rest_.empty(); }

 private:
  std::pair<int, std::uint64_t> head();

  std::string_view rest_;
  bool exact_;
  bool failed_ = false;
};

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept TupleLike = !ListsMembers<T> && requires { std::tuple_size<T>::value; };

template <class T>
inline constexpr bool is_from_template = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_from_template<Template<Arguments...>> = true;

/// Not a struct that derives from one, and may hold more.
template <class T>
concept Container = is_from_template<T> && !ListsMembers<T> && !std::is_aggregate_v<T> &&
                    requires(T items, typename T::value_type item) {
                      items.clear();
                      items.insert(items.end(), std::move(item));
                    };

template <class T>
struct ItemOf : std::type_identity<typename T::value_type> {};
template <class T>
  requires requires { typename T::mapped_type; }
struct ItemOf<T> : std::type_identity<std::pair<typename T::key_type, typename T::mapped_type>> {};

/// With `Borrowed`, it need only be written.
template <class T, bool Borrowed, int Depth = 12>
constexpr bool is_plain() {
  const auto all_of = []<template <class...> class List, class... Parts>(const List<Parts...>*) {
    return (is_plain<std::remove_reference_t<Parts>, Borrowed, Depth - 1>() && ...);
  };
  if constexpr (Depth == 0 || (std::is_scalar_v<T> && sizeof(T) > sizeof(std::uint64_t)) ||
                (!Borrowed && !std::is_default_constructible_v<T>)) {
    // It holds itself, is too wide a number, or cannot be made to be read into.
  } else if constexpr (std::is_const_v<T>) {
    return Borrowed && is_plain<std::remove_const_t<T>, Borrowed, Depth>();
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> ||
                       std::is_same_v<T, std::string> || is_a<T, Ordinal> ||
                       is_a<T, std::chrono::duration> || is_a<T, std::chrono::time_point>) {
    return true;
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return Borrowed;
  } else if constexpr (is_a<T, std::optional>) {
    return !is_a<typename T::value_type, std::optional> && all_of(static_cast<T*>(nullptr));
  } else if constexpr (is_a<T, std::variant> || is_a<T, std::tuple> || is_a<T, std::pair>) {
    return all_of(static_cast<T*>(nullptr));
  } else if constexpr (Container<T> || (TupleLike<T> && requires { typename T::value_type; })) {
    return is_plain<typename ItemOf<T>::type, Borrowed, Depth - 1>();
  } else if constexpr (HasMembers<T>) {
    return all_of(static_cast<decltype(members_of(std::declval<T&>()))*>(nullptr));
  }
  return false;
}

template <class T>
std::string encode_plain(const T& value);
template <class T>
void write_plain(PlainWriter& out, const T& value);

template <class T>
void write_items(PlainWriter& out, const T& items) {
  if constexpr (requires { typename T::hasher; }) {
    std::vector<std::string> encoded;
    encoded.reserve(items.size());
    for (const auto& item : items) encoded.push_back(encode_plain(item));
    out.sorted(std::move(encoded));
  } else {
    for (const typename T::value_type& item : items) write_plain(out, item);
  }
}

template <class T>
void write_plain(PlainWriter& out, const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    out.boolean(value);
  } else if constexpr (std::is_enum_v<T>) {
    write_plain(out, static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    out.real(value);
  } else if constexpr (std::is_signed_v<T>) {
    out.integer(value);
  } else if constexpr (std::is_unsigned_v<T>) {
    out.natural(value);
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
    out.text(value);
  } else if constexpr (is_a<T, Ordinal>) {
    out.natural(value.value);
  } else if constexpr (is_a<T, std::chrono::duration>) {
    write_plain(out, value.count());
  } else if constexpr (is_a<T, std::chrono::time_point>) {
    write_plain(out, value.time_since_epoch());
  } else if constexpr (is_a<T, std::optional>) {
    value ? write_plain(out, *value) : out.null();
  } else if constexpr (is_a<T, std::variant>) {
    out.list(2);
    out.natural(value.index());
    std::visit([&](const auto& held) { write_plain(out, held); }, value);
  } else if constexpr (Container<T>) {
    out.list(value.size());
    write_items(out, value);
  } else if constexpr (TupleLike<T>) {
    out.list(std::tuple_size_v<T>);
    std::apply([&](const auto&... parts) { (write_plain(out, parts), ...); }, value);
  } else {
    write_plain(out, members_of(const_cast<T&>(value)));
  }
}

template <class T>
void read_plain(PlainReader& in, T& value);

template <class T>
T read_plain(PlainReader& in) {
  T value{};
  read_plain(in, value);
  return value;
}

template <class... Alternatives>
void read_variant(PlainReader& in, std::variant<Alternatives...>& value) {
  if (in.list() != 2) in.fail();
  const std::uint64_t index = in.natural(sizeof...(Alternatives) - 1);
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    ((Index == index ? read_plain(in, value.template emplace<Index>()) : void()), ...);
  }(std::index_sequence_for<Alternatives...>());
}

template <class Tuple>
void read_tuple(PlainReader& in, Tuple& value) {
  std::size_t left = in.record(std::tuple_size_v<Tuple>);
  std::apply([&](auto&... parts) { ((left > 0 ? (--left, read_plain(in, parts)) : void()), ...); },
             value);
  for (; left > 0; --left) in.skip();
}

template <class T>
void read_plain(PlainReader& in, T& value) {
  using Limits = std::numeric_limits<std::conditional_t<std::is_integral_v<T>, T, int>>;
  if constexpr (std::is_same_v<T, bool>) {
    value = in.boolean();
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(read_plain<std::underlying_type_t<T>>(in));
  } else if constexpr (std::is_floating_point_v<T>) {
    value = static_cast<T>(in.real());
  } else if constexpr (std::is_signed_v<T>) {
    value = static_cast<T>(in.integer(Limits::min(), Limits::max()));
  } else if constexpr (std::is_unsigned_v<T>) {
    value = static_cast<T>(in.natural(Limits::max()));
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = in.text();
  } else if constexpr (is_a<T, Ordinal>) {
    read_plain(in, value.value);
  } else if constexpr (is_a<T, std::chrono::duration>) {
    value = T(read_plain<typename T::rep>(in));
  } else if constexpr (is_a<T, std::chrono::time_point>) {
    value = T(read_plain<typename T::duration>(in));
  } else if constexpr (is_a<T, std::optional>) {
    value = in.null() ? T() : T(read_plain<typename T::value_type>(in));
  } else if constexpr (is_a<T, std::variant>) {
    read_variant(in, value);
  } else if constexpr (Container<T>) {
    value.clear();
    for (std::size_t left = in.list(); left > 0 && !in.failed(); --left) {
      value.insert(value.end(), read_plain<typename ItemOf<T>::type>(in));
    }
  } else if constexpr (TupleLike<T>) {
    read_tuple(in, value);
  } else {
    auto members = members_of(value);
    read_tuple(in, members);
  }
}

template <class T>
std::string encode_plain(const T& value) {
  std::string bytes;
  PlainWriter out(bytes);
  write_plain(out, value);
  return bytes;
}

template <class T>
bool decode_plain(std::string_view bytes, T& value, bool exact = false) {
  PlainReader in(bytes, exact);
  read_plain(in, value);
  return in.succeeded();
}

}  // namespace detail

/// What Stela can store without being told how: numbers, enums, `bool`, `std::string`, times and
/// durations; `optional`, `variant`, tuples, arrays and standard containers of plain values; and
/// structs of them, as <stela/domain/members.hpp> describes.
template <class T>
concept Plain = detail::is_plain<T, false>();

}  // namespace stela
