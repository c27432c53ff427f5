#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <absl/container/flat_hash_map.h>

#include <stela/base/result.hpp>
#include <stela/store/store.hpp>

#include "base/event_buffer.hpp"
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

/// Finds records that the store has. A file that was imported before lies there in its own order,
/// so it first tries the event after the last one found, which is far cheaper than a look-up.
class StoredFinder {
 public:
  StoredFinder(Store store, IdOrigin origin)
      : store_(std::move(store)), own_source_(store_.info().source), origin_(origin) {}

  Result<bool> is_stored(const Record& record);

 private:
  /// Null if there is none. Valid until the next call.
  Result<const EventView*> find(const Record& record);
  Result<void> read_ahead();

  Store store_;
  std::string own_source_;
  IdOrigin origin_;
  /// Events in position order, of which the first `taken_` have been found.
  EventBuffer ahead_;
  std::size_t taken_ = 0;
};

}  // namespace stela
