#pragma once

#include <span>
#include <string>

#include <rocksdb/write_batch.h>

#include <stela/store/commit.hpp>

#include "store/backup/write_notes.hpp"
#include "store/commit/commit_codec.hpp"
#include "store/commit/index_writer.hpp"
#include "store/commit/recent_tags.hpp"
#include "store/format/records.hpp"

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

  /// Adds only the rows, which `row` will not find.
  void add_rows(const Commit& commit);

  /// For an `Amendment`: sets any key, or with nothing deletes it.
  void set(Family family, std::string_view key, std::optional<std::string_view> value) {
    value ? database_.put(batch_, family, key, *value) : database_.erase(batch_, family, key);
  }
  IndexWriter& indexes() { return indexes_; }

  /// Calls `visit` with each segment of the commit as `add` would place it, and its stream's
  /// prefix.
  void for_each_placed(const Commit& commit, std::span<const Version> versions,
                       auto&& visit) const {
    Position position = head_.position;
    const Position commit_end = position + commit.events();
    CommitCodec::for_each_append(commit, [&](const PendingAppend& append) {
      Version version = versions.front() - append.count;
      versions = versions.subspan(1);
      append.for_each_segment([&](Segment& segment) {
        segment.first_version = version + 1;
        segment.first_position = position + 1;
        segment.commit_time = now_;
        segment.id_salt = id_salt_;
        version = segment.last_version();
        position = segment.last_position();
        segment.ends_commit = position == commit_end;
        visit(std::as_const(segment), append.prefix);
      });
      return true;
    });
  }

  /// The batch's last write to the row with this full key, if any. Valid until the next call.
  const PendingEntry* row(const std::string& key);
  bool has_row_in(std::string_view key_prefix);
  const RecentTags& recent_tags() const { return recent_tags_; }

  bool empty() const { return batch_.Count() == 0; }
  bool has_rows() const { return has_rows_; }
  std::size_t bytes() const { return batch_.GetDataSize(); }

  /// The batch, valid until `clear`.
  rocksdb::WriteBatch& finish();
  void clear();

 private:
  void add_segment(const Segment& segment);
  void finish_run();
  void index_rows();

  const Database& database_;
  Head head_;
  Time now_;
  std::uint64_t id_salt_ = Identity::random_salt();
  IndexWriter indexes_;
  RecentTags recent_tags_;
  rocksdb::WriteBatch batch_;
  bool has_rows_ = false;
  /// Borrowed from the commits in the batch.
  std::vector<std::string_view> prefixes_;
  /// The commits whose rows are not yet in `rows_`.
  std::vector<const Commit*> with_rows_;
  absl::flat_hash_map<std::string, PendingEntry> rows_;
  backup::WriteNotes notes_{database_};
  RunBuilder run_;
  NumberedKey stream_key_;
  NumberedKey run_key_;
  std::string value_;
};

}  // namespace stela
