#include "store/commit/group_writer.hpp"

#include <algorithm>
#include <ranges>
#include <thread>

#include "base/errors.hpp"
#include "base/guarded.hpp"
#include "base/prefetch.hpp"
#include "store/commit/amendment.hpp"
#include "store/commit/commit_codec.hpp"

namespace stela {
namespace {

/// A larger group is written in several batches, which keeps each in the processor's cache.
constexpr std::size_t batch_target_bytes = 256 << 10;

Error conflict(const PendingAppend& append, Version current) {
  const auto& [lowest, highest] = append.expect;
  const std::string expected = highest == 0        ? "to be new"
                               : lowest == highest ? fmt::format("at version {}", lowest)
                               : highest == UINT64_MAX
                                   ? fmt::format("at version {} or later", lowest)
                                   : fmt::format("at a version from {} to {}", lowest, highest);
  Error error = make_error(ErrorCode::conflict, "{} is at version {}, and was expected {}",
                           append.name.quoted(), current, expected);
  error.current_version = current;
  return error;
}

/// A closed stream can still be erased.
bool passes_closing(const PendingAppend& append, const Identity& identity) {
  bool passes = true;
  EventDecoder decoder(identity);
  append.for_each_segment([&](const Segment& segment) {
    decoder.walk(segment,
                 [&](const EventView& event) { return passes &= event.type == erasure_type; });
  });
  return passes;
}

Result<void> with_unknown_outcome(Result<void> result) {
  if (result) return result;
  return located("the commit may or may not be stored; reopen the store to find out",
                 {ErrorCode::outcome_unknown, result.error().message});
}

}  // namespace

GroupWriter::GroupWriter(const View& view, WriterFiles& files, Publisher& publisher, Parts parts)
    : database_(view.database),
      identity_(view.identity),
      publisher_(publisher),
      heads_(std::move(parts.heads)),
      ids_(std::move(parts.ids)),
      disk_(std::move(parts.disk)),
      clock_(std::move(parts.clock)),
      batch_(view, publisher.head(), std::move(parts.indexes)),
      conditions_(view, batch_),
      log_(view.database, files, view.last),
      written_(view.last) {}

WrittenGroup GroupWriter::write(std::span<Request* const> group) noexcept {
  Result<void> status = log_.check_usable();
  if (status) status = with_unknown_outcome(write_group(group));
  return {batch_.head(), log_.last_written(), durability_ == Durability::durable,
          std::move(status)};
}

void GroupWriter::make_durable(WrittenGroup& written) noexcept {
  if (written.status && written.durable) {
    written.status = with_unknown_outcome(log_.sync_through(written.last_batch));
  }
}

void GroupWriter::acknowledge(std::span<Request* const> group, WrittenGroup written) noexcept {
  // A buffered group can have been written on top of one whose sync then failed.
  if (written.status && has_failed_group_)
    written.status = with_unknown_outcome(log_.check_usable());
  if (written.status) {
    publish(written.head, written.last_batch);
    return;
  }
  has_failed_group_ = true;
  // Even a conflict is withheld, because it could reveal a commit that was not stored.
  for (Request* request : group) request->error = written.status.error();
}

Result<void> GroupWriter::write_group(std::span<Request* const> group) {
  durability_ = std::ranges::min(group, {}, &Request::durability)->durability;
  STELA_TRY(log_.set_bypassing(durability_ == Durability::deferred));
  const Result<Time> now = result_of("the store's clock", [&]() -> Result<Time> {
    return clock_ ? clock_() : Time(std::chrono::system_clock::now());
  });
  if (!now) {
    for (Request* request : group) request->error = now.error();
    return {};
  }
  batch_.advance_clock(*now);
  HookList::Turn hooks(hooks_);
  if (hooks) hooks.admit_joiners({database_, identity_, written_});
  for (; !group.empty(); group = group.subspan(1)) {
    prefetch(group);
    Request* request = group.front();
    if (request->amendment != nullptr) [[unlikely]] {
      STELA_TRY(write_amendment(*request, hooks));
      continue;
    }
    const bool has_ids = CommitCodec::has_chosen_ids(*request->commit);
    Result<void> accepted = has_ids ? ids_.load(*request->commit) : Result<void>();
    if (batch_.bytes() >= batch_target_bytes || (has_ids && ids_.may_be_in_batch()) ||
        (CommitCodec::has_conditions(*request->commit) &&
         conditions_.need_batch_written(*request->commit, written_))) {
      STELA_TRY(write_batch(hooks));
    }
    if (accepted) accepted = accept(*request, hooks);
    if (!accepted) request->error = std::move(accepted).error();
  }
  return write_batch(hooks);
}

Result<void> GroupWriter::write_amendment(Request& request, HookList::Turn& hooks) {
  STELA_TRY(write_batch(hooks));
  if (auto made = request.amendment->make({database_, identity_, written_}, batch_, heads_); made) {
    batch_.add(*request.commit, {});
  } else {
    request.error = std::move(made).error();
  }
  return write_batch(hooks);
}

/// Requests were built on other cores, and their streams are anywhere in memory. Each is fetched
/// in steps while those before it are worked on.
void GroupWriter::prefetch(std::span<Request* const> upcoming) const {
  constexpr std::size_t step = 2;
  const auto first_prefix = [](const Request* request) {
    return CommitCodec::first_prefix(*request->commit);
  };
  if (upcoming.size() > 5 * step) prefetch_bytes(upcoming[5 * step], sizeof(Request));
  if (upcoming.size() > 4 * step) prefetch_bytes(upcoming[4 * step]->commit, sizeof(Commit));
  if (upcoming.size() > 3 * step) {
    const std::string_view bytes = CommitCodec::encoded_appends(*upcoming[3 * step]->commit);
    prefetch_bytes(bytes.data(), std::min<std::size_t>(bytes.size(), 512));
  }
  if (upcoming.size() > 2 * step) heads_.cache().prefetch_chain(first_prefix(upcoming[2 * step]));
  if (upcoming.size() > step) heads_.cache().prefetch_entry(first_prefix(upcoming[step]));
}

void GroupWriter::prefetch_heads(const Commit& commit) const {
  for (const auto step : {&VersionCache::prefetch_chain, &VersionCache::prefetch_entry}) {
    CommitCodec::for_each_append(commit, [&](const PendingAppend& append) {
      (heads_.cache().*step)(append.prefix);
      return true;
    });
  }
}

Result<void> GroupWriter::write_batch(HookList::Turn& hooks) {
  if (hooks) hooks.write_rows(batch_);
  if (!batch_.empty()) {
    STELA_TRY(batch_.has_rows() ? write_batch_with_rows()
                                : log_.write(batch_.finish(), batch_.head().position, logging()));
    if (durability_ == Durability::durable) last_durable_batch_ = log_.last_written();
    written_ = batch_.head().position;
    batch_.clear();
    ids_.note_batch_written();
  }
  if (hooks) hooks.rows_written();
  heads_.trim();
  return {};
}

/// Its rows can be read once it is written, so its events are published at once too.
Result<void> GroupWriter::write_batch_with_rows() {
  sequence_before_rows_ = database_.sequence();
  position_of_rows_ = batch_.head().position;
  Result<void> written = log_.write(batch_.finish(), batch_.head().position, logging());
  if (written) publish(batch_.head(), log_.last_written());
  position_of_rows_ = Position();
  return written;
}

void GroupWriter::await_events_of_rows() const {
  while (position_of_rows_.load() > publisher_.position() &&
         database_.sequence() > sequence_before_rows_) {
    std::this_thread::yield();
  }
}

void GroupWriter::publish(const Head& head, LogSync::Serial last_batch) {
  LogSync::Serial before = acknowledged_;
  while (before < last_batch && !acknowledged_.compare_exchange_weak(before, last_batch)) {
  }
  publisher_.publish(head);
}

Logging GroupWriter::logging() const {
  const bool durable = durability_ == Durability::durable;
  // Events stay unseen until they are published. Rows have no position to hide them by.
  if (batch_.has_rows() && (durable || !log_.is_synced(last_durable_batch_))) {
    return Logging::synced_first;
  }
  if (durable) return Logging::sync_follows;
  return durability_ == Durability::buffered ? Logging::written : Logging::none;
}

Result<void> GroupWriter::accept(Request& request, HookList::Turn& hooks) {
  const Commit& commit = *request.commit;
  const bool has_ids = CommitCodec::has_chosen_ids(commit);
  if (has_ids) STELA_TRY(ids_.find_repeat(request, written_));
  if (request.repeated) return {};
  if (commit.events() > 0) STELA_TRY(disk_.admit(commit.bytes()));
  if (CommitCodec::has_conditions(commit)) STELA_TRY(conditions_.check(commit));
  STELA_TRY(advance_versions(request, hooks));
  if (has_ids) ids_.note_added();
  batch_.add(commit, request.versions);
  request.position = batch_.head().position;
  return {};
}

/// Moves the head of each of the commit's streams, and the hooks with them, or else nothing.
Result<void> GroupWriter::advance_versions(Request& request, HookList::Turn& hooks) {
  if (request.commit->events() > 1) prefetch_heads(*request.commit);
  absl::InlinedVector<std::pair<Version*, Version>, 2> moved_from;
  Result<void> advanced;
  CommitCodec::for_each_append(*request.commit, [&](const PendingAppend& append) {
    const Result<Version*> found = heads_.find(append.prefix);
    if (!found) {
      advanced = found.error();
    } else if (Version& head = **found;
               StreamHeads::is_closed(head) && !passes_closing(append, identity_)) {
      advanced = make_error(ErrorCode::stream_closed, "{} is closed", append.name.quoted());
    } else if (const Version version = StreamHeads::version_of(head);
               version < append.expect.lowest || version > append.expect.highest) {
      advanced = conflict(append, version);
    } else {
      moved_from.emplace_back(&head, head);
      request.versions.emplace_back(version + append.count);
      StreamHeads::move(head, head + append.count);
    }
    return advanced.has_value();
  });
  if (advanced && hooks)
    advanced = hooks.apply(*request.commit, request.versions, batch_, identity_);
  if (!advanced) {
    for (const auto& [head, version] : std::views::reverse(moved_from))
      StreamHeads::move(*head, version);
  }
  return advanced;
}

Result<Position> GroupWriter::sync() {
  // In this order, so that the batches waited for include the position.
  const Position position = publisher_.position();
  STELA_TRY(log_.sync_through(acknowledged_.load(std::memory_order_acquire)));
  return position;
}

}  // namespace stela
