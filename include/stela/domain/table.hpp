#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <stela/base/result.hpp>
#include <stela/domain/plain.hpp>
#include <stela/store/read.hpp>

namespace stela {

/// One tenant's tables as a unit of work or a projection sees them: with its own writes.
class Rows {
 public:
  virtual Result<std::optional<std::string>> get(std::string_view table, std::string_view key) = 0;
  /// In the byte order of the keys. The visitor may write rows, which this scan need not show.
  virtual Result<void> scan(std::string_view table, KeyRange range, RowVisitor visit) = 0;

  // A write that is not valid counts as a call of `fail`.
  virtual void put(std::string_view table, std::string_view key, std::string_view value) = 0;
  virtual void erase(std::string_view table, std::string_view key) = 0;

  /// Gets a row and puts what `change` writes to its second argument, unless it returns false.
  using Change = Visitor<const std::optional<std::string>&, std::string&>;
  virtual void rewrite(std::string_view table, std::string_view key, Change change) = 0;

  /// Nothing of this work will be stored, and the first such error is its result.
  virtual void fail(Error error) = 0;

 protected:
  ~Rows() = default;
};

namespace detail {
[[gnu::cold]] Error unreadable_row(std::string_view table, std::string_view key);
}

/// A table whose rows are plain values, by key. A `std::string` is stored as it is.
///
/// Members are stored by their order, not their names. So a struct may gain members at its end,
/// which older rows leave at their defaults; a row of another shape is `unreadable`.
///
/// `from` is a `Store`, `Rows` such as a `UnitOfWork`, or a `ReadModel`. `to` is `Rows` or a
/// `Commit`.
template <class Row>
struct Table {
  std::string_view name;

  Result<std::optional<Row>> get(auto&& from, std::string_view key) const {
    auto bytes = from.get(name, key);
    if (!bytes) return std::move(bytes).error();
    if (!*bytes) return std::nullopt;
    Row row{};
    if (!decode(**bytes, row)) return detail::unreadable_row(name, key);
    return std::optional<Row>(std::move(row));
  }

  Result<void> scan(auto&& from, KeyRange range,
                    Visitor<std::string_view, const Row&> visit) const {
    Result<void> decoded;
    auto scanned = from.scan(name, range, [&](std::string_view key, std::string_view bytes) {
      Row row{};
      if (decode(bytes, row)) return visit(key, row);
      decoded = detail::unreadable_row(name, key);
      return false;
    });
    return scanned ? decoded : scanned;
  }

  void put(auto& to, std::string_view key, const Row& row) const {
    if constexpr (is_text()) {
      to.put(name, key, row);
    } else {
      to.put(name, key, detail::encode_plain(row));
    }
  }

  void erase(auto& to, std::string_view key) const { to.erase(name, key); }

  /// Calls `change` with the row, or with a new one if there is none, and puts the result.
  void update(Rows& rows, std::string_view key, auto change) const {
    rows.rewrite(name, key, [&](const std::optional<std::string>& before, std::string& after) {
      Row row{};
      if (before && !decode(*before, row)) {
        rows.fail(detail::unreadable_row(name, key));
        return false;
      }
      static_assert(std::is_void_v<decltype(change(row))>,
                    "to give up on an update, call rows.fail");
      change(row);
      if constexpr (is_text()) {
        after = std::move(row);
      } else {
        detail::PlainWriter out(after);
        detail::write_plain(out, row);
      }
      return true;
    });
  }

 private:
  static constexpr bool is_text() {
    // Not at the top, where a row that is nested in the table's class would still be incomplete.
    static_assert(Plain<Row>, "a table's rows must be plain values: see stela::Plain");
    return std::is_same_v<Row, std::string>;
  }

  static bool decode(std::string_view bytes, Row& row) {
    if constexpr (is_text()) {
      row = bytes;
      return true;
    } else {
      return detail::decode_plain(bytes, row);
    }
  }
};

/// A unique constraint: each value, such as an address, belongs to at most one owner. It is a table
/// of owners by value. Values are compared as bytes, so normalise them first.
struct Unique {
  std::string_view name;

  /// Fails with `duplicate` if another owner has the value.
  Result<void> claim(Rows& rows, std::string_view value, std::string_view owner) const;
  /// Does nothing unless `owner` has the value.
  void release(Rows& rows, std::string_view value, std::string_view owner) const;

  Result<std::optional<std::string>> owner(auto&& from, std::string_view value) const {
    return from.get(name, value);
  }
};

}  // namespace stela
