#pragma once

#include <span>
#include <string>

#include <rocksdb/write_batch.h>

#include <stela/commit.hpp>

#include "store/index_writer.hpp"
#include "store/records.hpp"

namespace stela {

/// Gives accepted commits their positions, and lays them out as one atomic batch: each event in its
/// stream, in the outbox and in the indexes.
class BatchBuilder {
 public:
  BatchBuilder(const View& view, const Head& head, IndexWriter indexes);

  /// After the last commit that was added.
  const Head& head() const { return head_; }

  /// For the commits that follow. The batch must be empty.
  void advance_clock(Time now) { now_ = std::max(now_, now); }

  /// `versions` has the stream's version after each of the commit's appends.
  void add(const Commit& commit, std::span<const Version> versions);

  bool empty() const { return batch_.Count() == 0; }
  bool has_rows() const { return has_rows_; }
  std::size_t bytes() const { return batch_.GetDataSize(); }

  /// The batch, valid until `clear`.
  rocksdb::WriteBatch& finish();
  void clear();

 private:
  void add_segment(Segment& segment);
  void finish_run();

  const Database& database_;
  Head head_;
  Time now_;
  std::uint64_t id_salt_ = Identity::random_salt();
  IndexWriter indexes_;
  EventDecoder decoder_;
  rocksdb::WriteBatch batch_;
  bool has_rows_ = false;
  /// Borrowed from the commits in the batch.
  std::vector<std::string_view> prefixes_;
  RunBuilder run_;
  NumberedKey stream_key_;
  NumberedKey run_key_;
  std::string value_;
};

}  // namespace stela
