#include "store/commit/hook_list.hpp"

#include "base/errors.hpp"
#include "store/read/outbox_reads.hpp"

namespace stela {
namespace {

thread_local bool running_here = false;

}  // namespace

bool is_in_commit_hook() { return running_here; }

void HookList::add(std::shared_ptr<Joiner> joiner) {
  const std::lock_guard lock(mutex_);
  joiners_.push_back(std::move(joiner));
  in_use_ = true;
}

void HookList::remove(const CommitHook& hook) {
  const std::lock_guard lock(mutex_);
  std::erase_if(joiners_, [&](const auto& joiner) { return joiner->hook.get() == &hook; });
  std::erase_if(hooks_, [&](const auto& held) { return held.get() == &hook; });
  in_use_ = !hooks_.empty() || !joiners_.empty();
}

HookList::Turn::Turn(HookList& list) : list_(list), lock_(list.mutex_, std::defer_lock) {
  if (!list.in_use_) return;
  lock_.lock();
  running_here = true;
}

HookList::Turn::~Turn() {
  if (lock_) running_here = false;
}

void HookList::Turn::admit_joiners(const View& written) {
  for (const auto& joiner : std::exchange(list_.joiners_, {})) {
    Result<void> applied;
    const auto read =
        read_outbox(written, {.from = joiner->after + 1}, [&](const EventView& event) {
          applied = joiner->hook->apply(event);
          return applied.has_value();
        });
    joiner->outcome = read ? applied : read.error();
    if (*joiner->outcome) {
      joiner->hook->keep();
      list_.hooks_.push_back(joiner->hook);
    } else {
      joiner->hook->revert();
    }
  }
}

Result<void> HookList::Turn::apply(const Commit& commit, std::span<const Version> versions,
                                   const BatchBuilder& batch, const Identity& identity) {
  Result<void> applied;
  EventDecoder decoder(identity);
  const auto apply_event = [&](const EventView& event) {
    return std::ranges::all_of(list_.hooks_, [&](const auto& hook) {
      applied = hook->apply(event);
      return applied.has_value();
    });
  };
  batch.for_each_placed(commit, versions, [&](const Segment& segment, std::string_view) {
    if (applied) decoder.walk(segment, apply_event);
  });
  for (const auto& hook : list_.hooks_) applied ? hook->keep() : hook->revert();
  return applied;
}

void HookList::Turn::write_rows(BatchBuilder& batch) {
  for (const auto& hook : list_.hooks_) {
    list_.rows_.clear();
    hook->write_rows(list_.rows_, batch.head().position);
    STELA_ASSERT(list_.rows_.check().has_value());
    batch.add_rows(list_.rows_);
  }
}

void HookList::Turn::rows_written() {
  for (const auto& hook : list_.hooks_) hook->rows_written();
}

}  // namespace stela
