#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <stela/base/types.hpp>

#include "base/bytes.hpp"

// Every key in the database. Names hold no NUL, so a NUL ends each and keeps them in name order.
namespace stela {

enum class Family : std::uint8_t { tables, streams, outbox, ids, index };

inline constexpr std::size_t key_number_bytes = sizeof(std::uint64_t);

/// A key without the number at its end.
inline std::string_view key_prefix(std::string_view key) {
  return key.substr(0, key.size() - key_number_bytes);
}

/// Builds keys that share a prefix and end in a number.
class NumberedKey {
 public:
  explicit NumberedKey(std::string prefix = {}) : key_(std::move(prefix)) { put_sortable(key_, 0); }

  void reset(std::string_view prefix) {
    key_.assign(prefix);
    put_sortable(key_, 0);
  }

  /// Valid until the next call.
  std::string_view at(std::uint64_t number) {
    save(key_.data() + key_.size() - key_number_bytes, __builtin_bswap64(number));
    return key_;
  }

  std::string_view prefix() const { return key_prefix(key_); }

 private:
  std::string key_;
};

inline void put_name(std::string& key, std::string_view name) {
  key.append(name);
  key.push_back('\0');
}

struct StreamName {
  std::string_view tenant;
  std::string_view stream;

  /// The inverse of `prefix`.
  static StreamName of(std::string_view prefix) {
    const std::size_t end = prefix.find('\0');
    return {prefix.substr(0, end), prefix.substr(end + 1, prefix.size() - end - 2)};
  }

  std::size_t prefix_bytes() const { return tenant.size() + stream.size() + 2; }

  void put_prefix(std::string& key) const {
    put_name(key, tenant);
    put_name(key, stream);
  }

  /// In `streams`, the version of a record's last event follows.
  std::string prefix() const {
    std::string key;
    key.reserve(prefix_bytes() + key_number_bytes);
    put_prefix(key);
    return key;
  }

  /// For messages.
  std::string quoted() const {
    std::string text = "stream \"" + std::string(stream) + '"';
    if (!tenant.empty()) text += " of tenant \"" + std::string(tenant) + '"';
    return text;
  }
};

/// In `ids`. `source` is empty for the store's own.
inline void put_id_key(std::string& key, std::string_view tenant, std::string_view source,
                       std::string_view id) {
  put_name(key, tenant);
  put_name(key, source);
  key.append(id);
}

/// Follows the position in the `ids` entry of an erased event that retention has removed.
inline constexpr char outlives_event = '\1';

inline std::string ended(std::string_view name) { return std::string(name) + '\0'; }

/// In `tables`.
inline void put_row_key(std::string& full, std::string_view table, std::string_view tenant,
                        std::string_view key) {
  put_name(full, table);
  put_name(full, tenant);
  full.append(key);
}

inline std::string row_key(std::string_view table, std::string_view tenant, std::string_view key) {
  std::string full;
  full.reserve(table.size() + tenant.size() + key.size() + 2);
  put_row_key(full, table, tenant, key);
  return full;
}

/// Has an empty row for each closed stream, in the stream's tenant.
inline constexpr std::string_view closed_table = "stela.closed";

/// The parts of a key in `tables`.
struct RowName {
  std::string_view table;
  std::string_view tenant;
  std::string_view key;

  static RowName of(std::string_view full) {
    const std::size_t tenant_at = full.find('\0') + 1;
    const std::size_t key_at = full.find('\0', tenant_at) + 1;
    return {full.substr(0, tenant_at - 1), full.substr(tenant_at, key_at - tenant_at - 1),
            full.substr(key_at)};
  }
};

/// In `streams`, each tag is kept like a stream whose versions are positions. No UTF-8 has this
/// byte, so tags follow all streams.
inline constexpr std::string_view tag_mark = "\xFF";

inline std::string tag_prefix(std::string_view tag) { return std::string(tag_mark) + ended(tag); }

/// The type and time indexes point to spans of 1,024 positions.
inline constexpr int span_bits = 10;

/// The time index has levels, each with spans 64 times as long as the one below.
inline constexpr int time_levels = 4;
constexpr int time_span_bits(int level) { return span_bits + 6 * level; }

/// A type's first events in each span are indexed by position; only further ones by the span.
inline constexpr int rare_per_span = 2;

/// In `index`, a position follows a rare type, and a span's number follows the others.
inline std::string rare_type_prefix(std::string_view type) { return 'r' + ended(type); }
inline std::string type_prefix(std::string_view type) { return 'y' + ended(type); }
inline std::string time_prefix(int level) { return {'t', static_cast<char>('0' + level)}; }

/// The positions that a tag's or an `index` key is about.
struct Span {
  Position first;
  Position last;

  static Span numbered(std::uint64_t number, int bits) {
    return {number << bits, ((number + 1) << bits) - 1};
  }

  /// The span of the type index that holds `position`.
  static Span around(Position position) { return numbered(position.value >> span_bits, span_bits); }

  static Span of(std::string_view index_key) {
    const int bits =
        index_key.starts_with(tag_mark) || index_key[0] == 'r' ? 0
        : index_key[0] == 'y'
            ? span_bits
            : time_span_bits(static_cast<std::uint8_t>(index_key[1] - '0') % time_levels);
    return numbered(sortable_suffix(index_key), bits);
  }
};

}  // namespace stela
