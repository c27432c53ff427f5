#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <sqlite3.h>

#include "harness/folder.hpp"

namespace stela::bench::sql {

/// For the library and the shell alike. Debian's build would otherwise zero what it frees.
inline constexpr const char* tuning =
    "PRAGMA journal_mode = WAL; PRAGMA cache_size = -262144; PRAGMA mmap_size = 268435456;"
    "PRAGMA secure_delete = OFF;";

/// On top of that. Many cached pages slow small commits down, and mapped pages need no cache.
inline constexpr const char* small_cache =
    "PRAGMA cache_size = -8192; PRAGMA mmap_size = 2000000000";

/// A tuned connection, for one thread at a time. Failures are thrown.
class Connection {
 public:
  explicit Connection(const Path& file);

  void execute(const std::string& statements) const;
  sqlite3* handle() const { return handle_.get(); }

 private:
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> handle_{nullptr, sqlite3_close};
};

/// A prepared statement. Arguments and columns are borrowed, never copied.
class Statement {
 public:
  Statement(const Connection& connection, const char* text);

  /// Calls `on_row` for each row, which it reads through the members below.
  template <class OnRow, class... Arguments>
  void query(OnRow on_row, const Arguments&... arguments) {
    [[maybe_unused]] int index = 0;
    (bind(++index, arguments), ...);
    while (step()) on_row();
  }

  template <class... Arguments>
  void run(const Arguments&... arguments) {
    query([] {}, arguments...);
  }

  /// The number that the statement selects; 0 for null.
  template <class... Arguments>
  std::uint64_t select_number(const Arguments&... arguments) {
    std::uint64_t selected = 0;
    query([&] { selected = number(0); }, arguments...);
    return selected;
  }

  std::uint64_t number(int column) const { return sqlite3_column_int64(handle_.get(), column); }

  /// Text too: asking for it as text would copy it, to add a terminator.
  std::string_view bytes(int column) const {
    auto* value = sqlite3_column_value(handle_.get(), column);
    const auto* start = static_cast<const char*>(sqlite3_value_blob(value));
    return {start, static_cast<std::size_t>(sqlite3_value_bytes(value))};
  }

 private:
  void bind(int index, std::uint64_t number);
  void bind(int index, std::string_view text);
  void bind(int index, std::span<const std::byte> blob);
  /// After the last row, resets the statement and returns false.
  bool step();

  sqlite3* connection_;
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> handle_{nullptr, sqlite3_finalize};
};

}  // namespace stela::bench::sql
