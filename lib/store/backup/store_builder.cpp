#include "store/backup/store_builder.hpp"

#include <rocksdb/file_system.h>

#include "base/errors.hpp"
#include "store/backup/draft.hpp"
#include "store/files/folder.hpp"
#include "store/files/wal_format.hpp"

namespace stela::backup {

Result<void> BulkDatabase::create(const std::string& folder) {
  database_ =
      STELA_TRY(Database::open(folder, Database::Role::creator, rocksdb::FileSystem::Default(),
                               StoreOptions().memory_budget));
  return {};
}

Result<void> BulkDatabase::write() {
  STELA_TRY(database_->write(batch_, Logging::none));
  batch_.Clear();
  return {};
}

Result<void> BulkDatabase::write_if_large() {
  constexpr std::size_t large_bytes = 256 << 10;
  return batch_.GetDataSize() < large_bytes ? Result<void>() : write();
}

Result<void> BulkDatabase::flush_and_close() {
  STELA_TRY(write());
  STELA_TRY(database_->flush());
  database_.reset();
  return {};
}

Result<void> StoreBuilder::add_stub(const Segment& stub) {
  put_stream_record(stub);
  return target_.write_if_large();
}

Result<void> StoreBuilder::add(const Segment& segment) {
  STELA_ASSERT(segment.first_position == head_.position + 1);
  if (run_.full() || segment.commit_time != head_.commit_time || segment.id_salt != run_salt_) {
    finish_run();
  }
  if (segment.is_removed()) {
    if (removed_.through == head_.position) removed_.through = segment.last_position();
    removed_.events += segment.count;
    removed_.highest = segment.last_position();
  } else {
    put_stream_record(segment);
  }
  run_.add(segment);
  run_salt_ = segment.id_salt;
  head_.position = segment.last_position();
  head_.commit_time = segment.commit_time;
  const auto put = [&](Family family, std::string_view key, std::string_view value) {
    target_.put(family, key, value);
  };
  if (indexes_.add(segment, put) != Walk::finished) {
    return make_error(ErrorCode::damaged, "the events from position {} are malformed",
                      segment.first_position);
  }
  return target_.write_if_large();
}

void StoreBuilder::put_stream_record(const Segment& segment) {
  if (segment.first_version == 1) ++head_.streams;
  encode_stream_record(record_, segment);
  target_.put(Family::streams, NumberedKey(segment.name.prefix()).at(segment.last_version().value),
              record_);
}

void StoreBuilder::finish_run() {
  if (run_.empty()) return;
  target_.put(Family::outbox, NumberedKey().at(head_.position.value),
              run_.finish(head_, run_salt_));
  run_.clear();
}

Result<void> StoreBuilder::offer_id(std::string_view key, std::string_view value, Position last) {
  ByteReader in(value);
  if (in.varint() > last || in.fixed<char>() != outlives_event) return {};
  target_.put(Family::ids, key, value);
  return target_.write_if_large();
}

Result<void> StoreBuilder::add_row(std::string_view key, std::string_view value) {
  if (key == Removed::key() || key == row_key(Identity::table, {}, Identity::row)) return {};
  target_.put(Family::tables, key, value);
  return target_.write_if_large();
}

Result<void> StoreBuilder::finish() {
  finish_run();
  target_.put(Family::tables, row_key(Identity::table, {}, Identity::row), identity_.encode());
  if (removed_.events > 0) target_.put(Family::tables, Removed::key(), removed_.encode());
  STELA_TRY(target_.flush_and_close());
  for (const std::string& name : STELA_TRY(names_in(folder_))) {
    if (wal_number(name)) remove_tree(path_in(folder_, name));  // empty, and not framed
  }
  return write_mark(folder_, head_.position);
}

}  // namespace stela::backup
