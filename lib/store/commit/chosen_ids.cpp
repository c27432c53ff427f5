#include "store/commit/chosen_ids.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/event_buffer.hpp"
#include "base/event_content.hpp"
#include "store/commit/commit_codec.hpp"
#include "store/format/checksum.hpp"
#include "store/read/outbox_reads.hpp"
#include "store/read/stream_reads.hpp"

namespace stela {
namespace {

bool same_stream(const EventView& left, const EventView& right) {
  return left.stream == right.stream && left.context.tenant == right.context.tenant;
}

bool repeats(const EventView& given, const EventView& stored) {
  const bool same_id =
      given.id.chosen().empty() ? stored.id.chosen().empty() : given.id == stored.id;
  return same_id && given.source == stored.source && same_stream(given, stored) &&
         (stored.type == erased_type || same_content(given, stored));
}

Error reused(const EventView& given, const EventView& stored) {
  const char* difference = !same_stream(given, stored)    ? ", which is another stream"
                           : !same_content(given, stored) ? ", with other content"
                                                          : ", but not with these other events";
  return make_error(ErrorCode::id_reused, "the id \"{}\" is already stored as version {} of {}{}",
                    given.id.str(), stored.version,
                    StreamName{stored.context.tenant, stored.stream}.quoted(), difference);
}

}  // namespace

Result<ChosenIds> ChosenIds::open(const View& view) {
  ChosenIds ids(view);
  Cursor cursor = view.database.cursor(Family::ids);
  cursor.seek_last();
  STELA_TRY(cursor.status());
  if (cursor.valid()) ids.highest_key_ = cursor.key();
  return ids;
}

Result<void> ChosenIds::load(const Commit& commit) {
  ids_.clear();
  clear_scratch(keys_);
  std::uint64_t index = 0;
  CommitCodec::for_each_event(commit, decoder_, [&](const EventView& event) {
    if (const std::string_view id = event.id.chosen(); !id.empty()) {
      const IdScope scope{event.context.tenant, event.source};
      const std::size_t offset = keys_.size();
      put_id_key(keys_, scope.tenant, identity_.indexed_source(scope.source), id);
      ids_.push_back({id, scope, index, offset, keys_.size() - offset});
    }
    ++index;
  });

  const auto key = [&](const Id& id) { return key_of(id); };
  if (!std::ranges::is_sorted(ids_, {}, key)) std::ranges::sort(ids_, {}, key);
  const auto twice = std::ranges::adjacent_find(ids_, {}, key);
  if (twice == ids_.end()) return {};
  return make_error(ErrorCode::id_reused, "the id \"{}\" is given to two events of one commit",
                    twice->id);
}

bool ChosenIds::may_be_in_batch() const {
  return std::ranges::any_of(ids_, [&](const Id& id) {
    return key_of(id) <= highest_key_ && in_batch_.contains(checksum(key_of(id)));
  });
}

Result<void> ChosenIds::find_repeat(Request& request, Position last) {
  const View view{database_, identity_, last};
  for (const Id& id : ids_) {
    const auto stored_at =
        STELA_TRY(key_of(id) > highest_key_ ? locate_generated(view, id.id, id.scope)
                                            : locate(view, id.id, id.scope));
    if (stored_at) return match_stored(view, request, id, *stored_at);
  }
  return {};
}

// A commit's events have consecutive positions, so one stored id says where all must be.
Result<void> ChosenIds::match_stored(const View& view, Request& request, const Id& known,
                                     Position stored_at) {
  EventBuffer given;
  CommitCodec::for_each_event(*request.commit, decoder_,
                              [&](const EventView& event) { given.add(event); });
  const auto events = given.events();

  const Position first = stored_at - known.index;
  const Position last = first + events.size() - 1;
  std::vector<Version> versions;
  if (stored_at.value > known.index) {
    const ReadAll same_positions{.from = first, .to = last};
    STELA_TRY(read_outbox(view, same_positions, [&](const EventView& stored) {
      if (!repeats(events[versions.size()], stored)) return false;
      versions.push_back(stored.version);
      return true;
    }));
  }
  if (versions.size() < events.size()) {
    Error error{ErrorCode::damaged, "the id index points to no event"};
    STELA_TRY(read_outbox(view, {.from = stored_at, .to = stored_at}, [&](const EventView& stored) {
      error = reused(events[known.index], stored);
    }));
    return error;
  }

  std::size_t passed = 0;
  Result<Version> version = Version();
  CommitCodec::for_each_append(*request.commit, [&](const PendingAppend& append) {
    passed += append.count;
    version = append.count > 0
                  ? versions[passed - 1]
                  : stream_version({database_, identity_, first + passed - 1}, append.name);
    if (version) request.versions.push_back(*version);
    return version.has_value();
  });
  STELA_TRY(version);
  request.position = last;
  request.repeated = true;
  return {};
}

void ChosenIds::note_added() {
  for (const Id& id : ids_) in_batch_.insert(checksum(key_of(id)));
  if (key_of(ids_.back()) > highest_key_) highest_key_ = key_of(ids_.back());
}

}  // namespace stela
