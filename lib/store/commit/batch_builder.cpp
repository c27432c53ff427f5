#include "store/commit/batch_builder.hpp"

namespace stela {

BatchBuilder::BatchBuilder(const View& view, const Head& head, IndexWriter indexes)
    : database_(view.database),
      head_(head),
      now_(head.commit_time),
      indexes_(std::move(indexes)),
      recent_tags_(head.position) {}

void BatchBuilder::add(const Commit& commit, std::span<const Version> versions) {
  for_each_placed(commit, versions, [&](const Segment& segment, std::string_view prefix) {
    if (prefixes_.empty() || prefixes_.back().data() != prefix.data()) {
      stream_key_.reset(prefix);
      prefixes_.push_back(prefix);
    }
    add_segment(segment);
  });
  if (!CommitCodec::has_rows(commit)) return;
  add_rows(commit);
  notes_.add(batch_, commit, head_.position);
  with_rows_.push_back(&commit);
}

void BatchBuilder::add_rows(const Commit& commit) {
  CommitCodec::for_each_row(commit, [&](const PendingEntry& row) {
    has_rows_ = true;
    value_.clear();
    put_row_key(value_, row.table, row.tenant, row.key);
    if (row.kind == PendingEntry::Kind::put) {
      database_.put(batch_, Family::tables, value_, row.value);
    } else {
      database_.erase(batch_, Family::tables, value_);
    }
  });
}

// Only when it is asked, as most batches never are.
void BatchBuilder::index_rows() {
  for (const Commit* commit : with_rows_) {
    CommitCodec::for_each_row(*commit, [&](const PendingEntry& row) {
      rows_.insert_or_assign(row_key(row.table, row.tenant, row.key), row);
    });
  }
  with_rows_.clear();
}

bool BatchBuilder::has_row_in(std::string_view key_prefix) {
  index_rows();
  return std::ranges::any_of(rows_,
                             [&](const auto& row) { return row.first.starts_with(key_prefix); });
}

const PendingEntry* BatchBuilder::row(const std::string& key) {
  index_rows();
  const auto found = rows_.find(key);
  return found == rows_.end() ? nullptr : &found->second;
}

void BatchBuilder::add_segment(const Segment& segment) {
  head_.position = segment.last_position();
  head_.commit_time = now_;
  if (segment.first_version == 1) ++head_.streams;

  encode_stream_record(value_, segment);
  database_.put(batch_, Family::streams, stream_key_.at(segment.last_version().value), value_);
  run_.add(segment);
  if (run_.full()) finish_run();
  indexes_.add(segment, [&](Family family, std::string_view key, std::string_view value) {
    database_.put(batch_, family, key, value);
    if (family == Family::streams) recent_tags_.note(key_prefix(key), sortable_suffix(key));
  });
}

void BatchBuilder::finish_run() {
  if (run_.empty()) return;
  database_.put(batch_, Family::outbox, run_key_.at(head_.position.value),
                run_.finish(head_, id_salt_));
  run_.clear();
}

rocksdb::WriteBatch& BatchBuilder::finish() {
  finish_run();
  if (has_rows_) notes_.finish(batch_, now_);
  if (prefixes_.size() > 1) database_.prefetch_streams(prefixes_);
  return batch_;
}

void BatchBuilder::clear() {
  constexpr std::size_t kept_bytes = 4 << 20;
  if (bytes() > kept_bytes) {
    batch_ = rocksdb::WriteBatch();
  } else {
    batch_.Clear();
  }
  clear_scratch(value_);
  prefixes_.clear();
  has_rows_ = false;
  with_rows_.clear();
  if (!rows_.empty()) rows_.clear();
}

}  // namespace stela
