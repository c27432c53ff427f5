#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <absl/container/flat_hash_map.h>

#include <stela/result.hpp>
#include <stela/store.hpp>

#include "operations/import/records.hpp"

// Two events with one identity and the same content are one. With other content they clash.
namespace stela {

/// Finds records that repeat an earlier one of their file. It keeps only where each one starts, and
/// reads it again to compare.
class RepeatFinder {
 public:
  /// `reader` is a second one on `input`.
  RepeatFinder(const Input& input, std::unique_ptr<RecordReader> reader, std::string tenant)
      : input_(input), reader_(std::move(reader)), tenant_(std::move(tenant)) {}

  Result<bool> is_repeat(const Record& record);

 private:
  const Input& input_;
  std::unique_ptr<RecordReader> reader_;
  /// Of records that name none.
  std::string tenant_;
  Record earlier_;
  absl::flat_hash_map<std::uint64_t, std::size_t> offsets_by_hash_;
};

enum class IdOrigin {
  input,    ///< The record has its own id.
  derived,  ///< The id covers what the record says, so the payloads need not be compared.
  store,    ///< The store will generate one, so the record is always new.
};

Result<bool> is_stored(const Record& record, IdOrigin origin, const Store& store);

}  // namespace stela
