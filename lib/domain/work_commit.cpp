#include <algorithm>

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/guarded.hpp"
#include "base/scopes.hpp"
#include "base/uuid.hpp"
#include "domain/instance.hpp"
#include "domain/retry.hpp"
#include "domain/work.hpp"
#include "store/commit/commit_codec.hpp"
#include "store/companion.hpp"

namespace stela::detail {
namespace {

constexpr int max_rounds = 32;
/// Handlers that each raise several events would fill the memory long before the last round.
constexpr std::size_t max_raised_by_handlers = 100'000;

/// The work whose body or handlers this thread is in.
thread_local const Work* running_here = nullptr;

}  // namespace

Result<Position> Work::transact(UnitOfWork& unit, Body body, TransactOptions options) {
  for (std::uint32_t attempts = 1;; ++attempts) {
    run(body);
    Result<Position> committed = commit(unit, options.durability);
    if (!worth_repeating_ || attempts >= options.max_attempts) return committed;
    domain::pause_after_conflict(attempts);
  }
}

void Work::run(Body body) {
  const Work* outer = std::exchange(running_here, this);
  is_managed_ = true;
  fail_unless(result_of("the unit of work", body));
  is_managed_ = false;
  running_here = outer;
}

Result<void> Work::refuse_within_work(const Store& store) {
  if (running_here == nullptr || &running_here->reactions_ != &domain::Reactions::of(store))
    return {};
  return make_error(ErrorCode::bad_input,
                    "a repository would commit apart from the unit of work that is running; use "
                    "work.execute or work.load");
}

Result<Position> Work::commit(UnitOfWork& unit, std::optional<Durability> wanted) {
  const Commit& prepared = prepare(unit);
  const bool is_unneeded =
      !prepared_writes_ && (prepared.empty() || options_of(store_).mode == OpenMode::read_only);
  if (is_unneeded && prepared.check()) return finish(Committed{.position = store_.position()});
  return finish(committer_ ? committer_(prepared) : store_.commit(prepared, durability(wanted)));
}

const Commit& Work::prepare(UnitOfWork& unit) {
  if (!failure_ && !events_.empty()) run([&] { return run_handlers(unit); });
  for (const auto& [name, stream] : streams_) {
    if (stream.instance && stream.instance->failure()) fail(*stream.instance->failure());
  }
  has_reads_ = !commit_.empty();
  prepared_writes_ = !failure_ && has_writes();
  if (failure_) return commit_;
  for (const Append& append : appends_) {
    auto context = convert_context<ContextView>(contexts_[append.context]);
    context.tenant = tenant_;
    CommitCodec::append(commit_, append.stream->first, append.expect,
                        std::span<const Event>(events_).subspan(append.first, append.count),
                        context);
    append.stream->second.last_append = commit_appends_++;
  }
  rows_.take_changes(commit_);
  return commit_;
}

std::optional<Durability> Work::durability(std::optional<Durability> wanted) const {
  return prepared_writes_ ? wanted : Durability::buffered;
}

Result<Position> Work::finish(const Result<Committed>& committed) {
  const absl::Cleanup empty = [&] { clear(); };
  worth_repeating_ =
      !committed && committed.error().code == ErrorCode::conflict && has_reads_ && !has_adopted_;
  if (failure_ && !worth_repeating_) return *failure_;
  if (!committed) return committed.error();
  for (auto& [name, stream] : streams_) {
    if (const auto instance = std::exchange(stream.instance, nullptr)) {
      const bool was_sent = stream.last_append < committed->versions.size();
      const Version version =
          was_sent ? committed->versions[stream.last_append] : instance->version();
      instance->leave_committed(version, committed->repeated);
    }
  }
  if (!events_.empty() && !committed->repeated) {
    reactions_.broadcast(store_, events_, committed->position);
  }
  return committed->position;
}

void Work::clear() {
  for (const auto& [name, stream] : streams_) {
    if (stream.instance) stream.instance->leave_uncommitted();
  }
  if (!streams_.empty()) streams_.clear();
  commit_.clear();
  commit_appends_ = 0;
  has_adopted_ = false;
  rows_.clear();
  events_.clear();
  origins_.clear();
  appends_.clear();
  contexts_.clear();
  id_stem_.clear();
  failure_ = refusal_;
}

Result<void> Work::run_handlers(UnitOfWork& unit) {
  if (!reactions_.has_handlers_for(events_)) return {};
  const auto reactions = reactions_.list();
  if (!reactions) return {};
  for (const auto& [name, stream] : streams_) {
    if (stream.instance) stream.instance->mark_own_events();
  }
  const absl::Cleanup done = [&] { handling_.reset(); };
  const std::size_t own_events = events_.size();
  for (std::size_t index = 0; index < events_.size() && !failure_; ++index) {
    if (events_.size() - own_events > max_raised_by_handlers) return endless(events_.size() - 1);
    STELA_TRY(handle(unit, index, *reactions));
  }
  return {};
}

Result<void> Work::handle(UnitOfWork& unit, std::size_t index,
                          const domain::Reactions::List& reactions) {
  const auto takes_it = [type = events_[index].type](const auto& reaction) {
    return reaction->handler && reaction->handler->takes(type);
  };
  if (std::ranges::none_of(reactions, takes_it)) return {};
  if (origins_[index].round == max_rounds) return endless(index);
  choose_id(index);
  handling_ = index;
  const RecordedEvent event = view_of(index);
  const auto scope = ContextScope::caused_by(event);
  for (const auto& reaction : reactions) {
    if (!takes_it(reaction)) continue;
    Result<Outcome> outcome = Outcome::accepted();
    reaction->run(tenant_, [&] {
      outcome = result_of(fmt::format("a handler of {}", event.type),
                          [&] { return (*reaction->handler)(event, unit); });
    });
    if (STELA_TRY(outcome).verdict != Verdict::accepted) {
      return make_error(ErrorCode::handler_failed, "a handler of {} failed: {}", event.type,
                        outcome->error);
    }
  }
  return {};
}

/// The store generates ids at the commit, which is too late for a cause. If the caller has chosen
/// any id the commit may be repeated, and so this one must come out the same again.
void Work::choose_id(std::size_t index) {
  if (!events_[index].id.empty()) return;
  if (id_stem_.empty()) {
    const auto chosen =
        std::ranges::find_if(events_, [](const Event& event) { return !event.id.empty(); });
    if (chosen == events_.end()) {
      id_stem_ = events_[index].id = Uuid::random().str();
      return;
    }
    id_stem_ = chosen->id;
  }
  events_[index].id = fmt::format("{}~{}", id_stem_, index + 1);
}

Error Work::endless(std::size_t index) const {
  std::vector<std::string_view> chain;
  for (std::optional at = index; at; at = origins_[*at].cause) {
    chain.insert(chain.begin(), events_[*at].type);
    if (chain.size() > 1 && chain.front() == chain.back()) break;
  }
  return make_error(ErrorCode::handler_failed,
                    "handlers were still raising events after {} rounds and {} events: {}",
                    origins_[index].round, events_.size(), fmt::join(chain, " -> "));
}

}  // namespace stela::detail
