#include "removal/plan.hpp"

#include <algorithm>

#include <stela/domain/table.hpp>

#include "base/erased.hpp"
#include "removal/pacer.hpp"
#include "store/format/checksum.hpp"
#include "store/tables.hpp"

namespace stela::removal {
namespace {

constexpr TableName plan_table = global_table("stela.erasure_plan");

void include(Versions& versions, std::uint64_t first, std::uint64_t last) {
  const auto touching =
      std::ranges::lower_bound(versions, first - 1, {}, &Versions::value_type::second);
  auto end = touching;
  for (; end != versions.end() && end->first <= last + 1; ++end) {
    first = std::min(first, end->first);
    last = std::max(last, end->second);
  }
  versions.insert(versions.erase(touching, end), {first, last});
}

Result<StreamPlan> decode(std::string_view row) {
  if (StreamPlan plan; detail::decode_plain(row, plan)) return plan;
  return make_error(ErrorCode::damaged, "the plan of an erasure is malformed");
}

}  // namespace

Result<void> Plan::add(const Request& request, const std::string& tag, Erased& found) {
  for (const std::string& stream : request.streams) STELA_TRY(add_stream(request, stream, found));
  if (!request.streams.empty()) return {};

  Result<void> added;
  ReadAll selection{.to = request.through, .tenant = request.tenant, .skip_removed = true};
  if (!tag.empty()) selection.tags = {tag};
  STELA_TRY(store_.read_all(selection, [&](const EventView& event) {
    return (added = add_event(request, event, found)).has_value();
  }));
  if (!added || !request.whole_tenant) return added;
  STELA_TRY(store_.streams({.tenant = request.tenant}, [&](const StreamView& stream) {
    return (added = add_removed(request, stream.name, stream.removed)).has_value();
  }));
  return added;
}

Result<void> Plan::add_stream(const Request& request, const std::string& stream, Erased& found) {
  Result<void> added;
  std::optional<Version> first;
  const auto add = [&](const EventView& event) {
    if (!first) first = event.version;
    if (event.position > request.through) return false;
    return (added = add_event(request, event, found)).has_value();
  };
  const Version last =
      STELA_TRY(store_.read(stream, {.tenant = request.tenant, .skip_removed = true}, add));
  STELA_TRY(added);
  return add_removed(request, stream, first ? *first - 1 : last);
}

Result<void> Plan::add_event(const Request& request, const EventView& event, Erased& found) {
  if (constexpr std::uint64_t between_reports = 1 << 14; ++events_seen_ % between_reports == 0) {
    STELA_TRY(pacer(options_, "searching", store_.position())(event.position));
  }
  if (!is_erasable(event) || !request.selects(event)) return {};
  ++found.events;
  if (options_.dry_run) {
    found.streams += counted_streams_.insert(checksum(event.stream)).second ? 1 : 0;
    return {};
  }
  StreamPlan& plan = *STELA_TRY(entry({event.context.tenant, event.stream}));
  include(plan.versions, event.version.value, event.version.value);
  plan.types.emplace(event.type);
  plan.first = std::min(plan.first, event.position);
  plan.needs_notice |= request.versions.empty();
  return {};
}

/// Events that retention has removed may still be in files, snapshots, projections and consumers.
Result<void> Plan::add_removed(const Request& request, std::string_view stream, Version removed) {
  if (removed == 0 || options_.dry_run) return {};
  StreamPlan& plan = *STELA_TRY(entry({request.tenant, stream}));
  include(plan.versions, 1, removed.value);
  plan.types.emplace();
  plan.first = 0;
  plan.needs_notice |= request.versions.empty();
  return {};
}

Result<void> Plan::add_name(StreamName name) {
  STELA_TRY(entry(name));
  return {};
}

Result<StreamPlan*> Plan::entry(StreamName name) {
  constexpr std::size_t most_unsaved = 1 << 15;
  std::string key = name.prefix();
  if (const auto known = unsaved_.find(key); known != unsaved_.end()) return &known->second;
  if (unsaved_.size() >= most_unsaved) STELA_TRY(save());
  const auto row = STELA_TRY(store_.get(plan_table, key));
  return &(unsaved_[std::move(key)] = row ? STELA_TRY(decode(*row)) : StreamPlan());
}

Result<void> Plan::save() {
  Commit commit;
  for (const auto& [key, plan] : std::exchange(unsaved_, {})) {
    put(commit, StreamName::of(key), plan);
    STELA_TRY(write_if_large(store_, commit));
  }
  STELA_TRY(store_.commit(commit, Durability::buffered));
  return {};
}

Result<void> Plan::for_each(
    const std::function<Result<void>(StreamName, StreamPlan&)>& visit) const {
  return for_each_row(store_, plan_table, {},
                      [&](std::string_view key, std::string_view row) -> Result<void> {
                        StreamPlan plan = STELA_TRY(decode(row));
                        return visit(StreamName::of(key), plan);
                      });
}

Result<bool> Plan::has(StreamName name) const {
  return STELA_TRY(store_.get(plan_table, name.prefix())).has_value();
}

void Plan::put(Commit& commit, StreamName name, const StreamPlan& plan) {
  commit.put(plan_table, name.prefix(), detail::encode_plain(plan));
}

Result<void> Plan::clear() const {
  STELA_TRY(erase_tables(store_, ended(plan_table.name), [] {}));
  return {};
}

}  // namespace stela::removal
