#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>

#include <stela/store/read.hpp>

#include "store/format/keys.hpp"

namespace stela::domain {

/// A row's table, as a number, and its key. Most fit within the object, which saves a cache miss.
class RowKey {
 public:
  RowKey(std::uint32_t table, std::string_view key);

  std::uint32_t table() const { return load<std::uint32_t>(bytes_.data()); }
  std::string_view key() const { return bytes().substr(sizeof(std::uint32_t)); }
  /// Within a table, these sort as the keys do.
  std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }

  friend bool operator==(const RowKey& left, const RowKey& right) {
    return left.bytes() == right.bytes();
  }
  template <class Hash>
  // NOLINTNEXTLINE(readability-identifier-naming): Abseil looks for this name
  friend Hash AbslHashValue(Hash hash, const RowKey& key) {
    return Hash::combine_contiguous(std::move(hash), key.bytes_.data(), key.bytes_.size());
  }

 private:
  absl::InlinedVector<char, 40> bytes_;
};

inline RowKey::RowKey(std::uint32_t table, std::string_view key)
    : bytes_(sizeof table + key.size()) {
  save(bytes_.data(), table);
  key.copy(bytes_.data() + sizeof table, key.size());
}

/// Numbers the tables, each tenant's apart, in the order in which they come up.
class TableNumbers {
 public:
  std::uint32_t number_of(TableName table) {
    if (last_ >= names_.size() || names_[last_].name != table.name ||
        names_[last_].tenant != table.tenant) {
      last_ = find_or_add(table);
    }
    return last_;
  }

  TableName name_of(std::uint32_t number) const { return names_[number]; }
  /// Near enough the memory that it takes.
  std::size_t bytes() const { return bytes_; }

  void clear() {
    numbers_.clear();
    names_.clear();
    bytes_ = 0;
  }

 private:
  std::uint32_t find_or_add(TableName table) {
    constexpr std::size_t overhead = 128;
    const auto [entry, is_new] =
        numbers_.try_emplace(row_key(table.name, *table.tenant, {}), names_.size());
    if (is_new) {
      const std::string_view both = entry->first;
      names_.emplace_back(both.substr(0, table.name.size()),
                          both.substr(table.name.size() + 1, table.tenant->size()));
      bytes_ += both.size() + overhead;
    }
    return entry->second;
  }

  absl::node_hash_map<std::string, std::uint32_t> numbers_;
  absl::InlinedVector<TableName, 2> names_;
  std::uint32_t last_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace stela::domain
