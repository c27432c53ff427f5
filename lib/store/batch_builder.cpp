#include "store/batch_builder.hpp"

#include "store/commit_codec.hpp"

namespace stela {

BatchBuilder::BatchBuilder(const View& view, const Head& head, IndexWriter indexes)
    : database_(view.database),
      head_(head),
      now_(head.commit_time),
      indexes_(std::move(indexes)),
      decoder_(view.identity) {}

void BatchBuilder::add(const Commit& commit, std::span<const Version> versions) {
  const Position commit_end = head_.position + commit.events();
  CommitCodec::for_each_append(commit, [&](const PendingAppend& append) {
    Version version = versions.front() - append.count;
    versions = versions.subspan(1);
    stream_key_.reset(append.prefix);
    if (append.count > 0) prefixes_.push_back(append.prefix);
    append.for_each_segment([&](Segment& segment) {
      segment.first_version = version + 1;
      segment.first_position = head_.position + 1;
      segment.ends_commit = segment.last_position() == commit_end;
      add_segment(segment);
      version = segment.last_version();
    });
    return true;
  });
  CommitCodec::for_each_row(commit, [&](const PendingRow& row) {
    has_rows_ = true;
    if (row.value) {
      database_.put(batch_, Family::tables, row.key, *row.value);
    } else {
      database_.erase(batch_, Family::tables, row.key);
    }
  });
}

void BatchBuilder::add_segment(Segment& segment) {
  segment.commit_time = now_;
  segment.id_salt = id_salt_;
  head_.position = segment.last_position();
  head_.commit_time = now_;
  if (segment.first_version == 1) ++head_.streams;

  encode_stream_record(value_, segment);
  database_.put(batch_, Family::streams, stream_key_.at(segment.last_version().value), value_);
  run_.add(segment);
  if (run_.full()) finish_run();
  const auto put = [&](Family family, std::string_view key, std::string_view value) {
    database_.put(batch_, family, key, value);
  };
  decoder_.walk(segment, [&](const EventView& event) {
    indexes_.add(event, put);
    return true;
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
}

}  // namespace stela
