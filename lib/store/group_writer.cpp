#include "store/group_writer.hpp"

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "store/commit_codec.hpp"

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

}  // namespace

GroupWriter::GroupWriter(const View& view, WriterFiles& files, Publisher& publisher, Parts parts)
    : publisher_(publisher),
      heads_(std::move(parts.heads)),
      ids_(std::move(parts.ids)),
      disk_(std::move(parts.disk)),
      clock_(std::move(parts.clock)),
      batch_(view, publisher.head(), std::move(parts.indexes)),
      log_(view.database, files, view.last),
      written_(view.last) {}

void GroupWriter::commit(std::span<Request* const> group) noexcept {
  Result<void> written = log_.check_usable();
  if (written) {
    written = write_group(group);
    if (written) {
      acknowledged_.store(log_.last_written(), std::memory_order_release);
      publisher_.publish(batch_.head());
      return;
    }
    written = located("the commit may or may not be stored; reopen the store to find out",
                      {ErrorCode::outcome_unknown, written.error().message});
  }
  // Even a conflict is withheld, because it could reveal a commit that was not stored.
  for (Request* request : group) request->error = written.error();
}

Result<void> GroupWriter::write_group(std::span<Request* const> group) {
  group_is_durable_ = std::ranges::count(group, Durability::durable, &Request::durability) != 0;
  batch_.advance_clock(clock_ ? clock_() : Time(std::chrono::system_clock::now()));
  for (Request* request : group) {
    const bool has_ids = CommitCodec::has_chosen_ids(*request->commit);
    Result<void> accepted = has_ids ? ids_.load(*request->commit) : Result<void>();
    if (batch_.bytes() >= batch_target_bytes || (has_ids && ids_.may_be_in_batch())) {
      STELA_TRY(write_batch());
    }
    if (accepted) accepted = accept(*request);
    if (!accepted) request->error = std::move(accepted).error();
  }
  STELA_TRY(write_batch());
  return group_is_durable_ ? log_.sync_through(log_.last_written()) : Result<void>();
}

Result<void> GroupWriter::write_batch() {
  if (!batch_.empty()) {
    // Events stay unseen until they are published. Rows have no position to hide them by.
    const bool sync_first = group_is_durable_ && batch_.has_rows();
    STELA_TRY(log_.write(batch_.finish(), batch_.head().position, group_is_durable_, sync_first));
    written_ = batch_.head().position;
    batch_.clear();
    ids_.note_batch_written();
  }
  heads_.trim();
  return {};
}

Result<void> GroupWriter::accept(Request& request) {
  const Commit& commit = *request.commit;
  const bool has_ids = CommitCodec::has_chosen_ids(commit);
  if (has_ids) STELA_TRY(ids_.find_repeat(request, written_));
  if (request.repeated) return {};
  if (commit.events() > 0) STELA_TRY(disk_.admit(commit.bytes()));
  STELA_TRY(advance_versions(request));
  if (has_ids) ids_.note_added();
  batch_.add(commit, request.versions);
  request.position = batch_.head().position;
  return {};
}

/// Moves the head of each of the commit's streams, or of none.
Result<void> GroupWriter::advance_versions(Request& request) {
  absl::InlinedVector<std::pair<std::string_view, Version>, 2> moved_from;
  Result<void> advanced;
  CommitCodec::for_each_append(*request.commit, [&](const PendingAppend& append) {
    const Result<Version> current = heads_.get(append.prefix);
    if (!current) {
      advanced = current.error();
    } else if (*current < append.expect.lowest || *current > append.expect.highest) {
      advanced = conflict(append, *current);
    } else {
      moved_from.emplace_back(append.prefix, *current);
      heads_.set(append.prefix, request.versions.emplace_back(*current + append.count));
    }
    return advanced.has_value();
  });
  if (!advanced) {
    for (const auto& [prefix, version] : std::views::reverse(moved_from))
      heads_.set(prefix, version);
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
