#include "store/commit/stream_heads.hpp"

#include "base/errors.hpp"
#include "store/read/stream_reads.hpp"

namespace stela {

StreamHeads::StreamHeads(const View& view, std::uint64_t streams, std::size_t max_bytes)
    : database_(view.database),
      identity_(view.identity),
      max_bytes_(max_bytes),
      uncached_streams_(streams) {}

Result<StreamHeads> StreamHeads::open(const View& view, std::uint64_t streams,
                                      std::size_t max_bytes) {
  StreamHeads heads(view, streams, max_bytes);
  Cursor cursor = view.database.cursor(Family::tables);
  cursor.seek(ended(closed_table));
  STELA_TRY(cursor.status());
  heads.has_closed_streams_ = cursor.is_in(ended(closed_table));
  return heads;
}

void StreamHeads::set_closed(Version& head, bool closed) {
  has_closed_streams_ |= closed;
  move(head, version_of(head).value | (closed ? closed_bit : 0));
}

Result<Version*> StreamHeads::find(std::string_view prefix) {
  if (Version* cached = cache_.find(prefix)) return cached;
  Version version = 0;
  if (uncached_streams_ > 0) {
    const StreamName name = StreamName::of(prefix);
    version = STELA_TRY(stream_version({database_, identity_, UINT64_MAX}, name));
    if (version > 0 && has_closed_streams_ &&
        STELA_TRY(database_.get(Family::tables, row_key(closed_table, name.tenant, name.stream)))) {
      version.value |= closed_bit;
    }
    if (version > 0) --uncached_streams_;
  }
  const std::lock_guard lock(*mutex_);
  return cache_.add(prefix, version);
}

bool StreamHeads::is_at(std::string_view prefix, Version version) {
  const std::lock_guard lock(*mutex_);
  Version* head = cache_.find(prefix);
  return head != nullptr &&
         std::atomic_ref(head->value).load(std::memory_order_relaxed) == version.value;
}

void StreamHeads::trim() {
  while (cache_.bytes() > max_bytes_ && !cache_.empty()) {
    const std::lock_guard lock(*mutex_);
    uncached_streams_ += cache_.drop_oldest();
  }
}

}  // namespace stela
