#pragma once

#include <memory>
#include <optional>
#include <string>

#include <rocksdb/write_batch.h>

#include "store/commit/index_writer.hpp"
#include "store/format/records.hpp"
#include "store/removal/removed.hpp"

namespace stela::backup {

/// A new database for bulk writes, which nothing survives before `flush`.
class BulkDatabase {
 public:
  Result<void> create(const std::string& folder);

  const Database& database() const { return *database_; }

  void put(Family family, std::string_view key, std::string_view value) {
    database_->put(batch_, family, key, value);
  }
  /// What was put can be read after this.
  Result<void> write();
  Result<void> write_if_large();
  Result<void> flush_and_close();

 private:
  std::unique_ptr<Database> database_;
  rocksdb::WriteBatch batch_;
};

/// Writes a store from its segments, and derives all that follows from them.
class StoreBuilder {
 public:
  /// `folder` is empty.
  StoreBuilder(std::string folder, Identity identity)
      : folder_(std::move(folder)), identity_(std::move(identity)), indexes_(identity_) {}

  Result<void> begin() { return target_.create(folder_); }

  /// At most one for each stream, before any `add`.
  Result<void> add_stub(const Segment& stub);
  /// The next events, or the next gap.
  Result<void> add(const Segment& segment);
  /// Keeps the entry of `ids` if no event is left to derive it from.
  Result<void> offer_id(std::string_view key, std::string_view value, Position last);
  /// Passes over the rows that it writes itself.
  Result<void> add_row(std::string_view key, std::string_view value);

  /// Leaves a closed store.
  Result<void> finish();

 private:
  void put_stream_record(const Segment& segment);
  void finish_run();

  std::string folder_;
  Identity identity_;
  BulkDatabase target_;
  IndexWriter indexes_;
  Head head_;
  Removed removed_;
  RunBuilder run_;
  std::uint64_t run_salt_ = 0;
  std::string record_;
};

}  // namespace stela::backup
