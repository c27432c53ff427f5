#include "operations/import/identities.hpp"

#include <tuple>

#include <absl/hash/hash.h>

#include "base/errors.hpp"
#include "base/event_content.hpp"
#include "base/text.hpp"
#include "base/time_text.hpp"
#include "cloudevents/payload.hpp"

namespace stela {
namespace {

constexpr std::size_t read_ahead_bytes = 256 << 10;

auto identity_of(const Record& record) {
  return std::tie(record.context.tenant, record.event.source, record.event.id);
}

/// How `record` differs from the `other` event of its identity; empty if it does not.
std::string difference(const Record& record, IdOrigin origin, const EventView& other) {
  if (record.stream != other.stream) return "in the stream " + excerpt(other.stream);
  if (other.type == erased_type || record.event.type == erased_type) return "";
  if (record.event.type != other.type) return "of the type " + excerpt(other.type);
  if (origin == IdOrigin::derived) {
    const bool same_time = record.event.time.value_or(other.time) == other.time;
    return same_time ? "" : "with the time " + TimeText(other.time).str();
  }
  EventViewer viewer;
  const EventView view = viewer.view(record.event, {.stream = record.stream});
  return same_published_content(view, other) ? "" : "with other content";
}

}  // namespace

Result<bool> RepeatFinder::is_repeat(const Record& record) {
  // When two identities share a hash, the later one takes the next free number.
  for (std::uint64_t hash = absl::HashOf(identity_of(record));; ++hash) {
    const auto [entry, is_new] = offsets_by_hash_.try_emplace(hash, record.offset);
    if (is_new) return false;
    STELA_TRY(reader_->read_at(entry->second, earlier_));
    if (earlier_.context.tenant.empty()) earlier_.context.tenant = tenant_;
    if (identity_of(earlier_) == identity_of(record)) break;
  }
  EventViewer viewer;
  const std::string how =
      difference(record, IdOrigin::input, viewer.view(earlier_.event, {.stream = earlier_.stream}));
  if (how.empty()) return true;
  return make_error(ErrorCode::id_reused, "the id {} also belongs to the event on line {}, {}",
                    excerpt(record.event.id), input_.line_at(earlier_.offset), how);
}

Result<bool> StoredFinder::is_stored(const Record& record) {
  const Result<const EventView*> found = find(record);
  if (!found && found.error().code == ErrorCode::removed) return true;
  const EventView* stored = STELA_TRY(found);
  if (stored == nullptr) return false;
  const std::string how = difference(record, origin_, *stored);
  if (how.empty()) return true;
  if (origin_ == IdOrigin::derived) {
    return make_error(ErrorCode::id_reused,
                      "the record was imported before with other fields, as the event at position "
                      "{}, {}; to import it once more, rename the file",
                      stored->position, how);
  }
  return make_error(ErrorCode::id_reused, "the id {} belongs to the event at position {}, {}",
                    excerpt(record.event.id), stored->position, how);
}

Result<const EventView*> StoredFinder::find(const Record& record) {
  const std::string& source = record.event.source.empty() ? own_source_ : record.event.source;
  if (taken_ != 0 && taken_ == ahead_.events().size()) STELA_TRY(read_ahead());
  if (taken_ < ahead_.events().size()) {
    const EventView& next = ahead_.events()[taken_];
    if (next.id == record.event.id && next.source == source &&
        next.context.tenant == record.context.tenant) {
      ++taken_;
      return &next;
    }
  }
  const auto found = STELA_TRY(store_.find(
      record.event.id, {.tenant = record.context.tenant, .source = record.event.source}));
  if (!found) return nullptr;
  ahead_.clear();
  taken_ = 1;
  return &ahead_.add(*found);
}

Result<void> StoredFinder::read_ahead() {
  // It doubles only while the guess holds, so that a file in another order wastes little.
  const ReadAll following{
      .from = ahead_.events().back().position + 1, .limit = 2 * taken_, .skip_removed = true};
  ahead_.clear();
  taken_ = 0;
  STELA_TRY(store_.read_all(following, [&](const EventView& event) {
    ahead_.add(event);
    return ahead_.bytes() < read_ahead_bytes;
  }));
  return {};
}

}  // namespace stela
