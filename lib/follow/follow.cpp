#include <atomic>
#include <thread>

#include <absl/cleanup/cleanup.h>

#include <stela/follow/follow.hpp>

#include "base/guarded.hpp"
#include "base/text.hpp"
#include "base/thread_name.hpp"
#include "base/uuid.hpp"
#include "follow/draft.hpp"
#include "follow/inlet.hpp"
#include "removal/erase.hpp"
#include "removal/requests.hpp"
#include "store/companion.hpp"
#include "store/files/folder_stamp.hpp"
#include "store/spans.hpp"
#include "store/tenancy.hpp"
#include "transport/backoff.hpp"

namespace stela {
namespace following {
namespace {

/// Shows a follower to its store, which measures it, and ends it when it closes.
class Presence final : public consume::Receiver {
 public:
  explicit Presence(std::string topic) : inlet(std::move(topic)) {}

  consume::Reception reception() const override { return inlet.reception(); }
  void on_commit() override {}
  void request_stop() override { stop.request_stop(); }
  void await_stop(Deadline /*deadline*/) override {}

  Inlet inlet;
  std::stop_source stop;
};

/// Stays in the place of a follower that has failed, until its topic is followed again.
class Failure final : public consume::Receiver {
 public:
  Failure(std::string topic, const Error& error)
      : reception_{.kind = "follower", .name = std::move(topic), .failure = error.message} {}

  consume::Reception reception() const override { return reception_; }
  void on_commit() override {}
  void request_stop() override {}
  void await_stop(Deadline /*deadline*/) override {}

 private:
  consume::Reception reception_;
};

/// Commits batches, and acknowledges them.
class Copier {
 public:
  Copier(const Store& store, Source& source, Inlet& inlet, std::stop_token stop)
      : store_(store), source_(source), inlet_(inlet), stop_(std::move(stop)) {}

  Followed& counts() { return counts_; }

  /// Whatever it returns, what it has stored is acknowledged.
  Result<void> copy(const Batch& batch) {
    std::size_t done = 0;
    one_by_one_ = false;
    Result<void> outcome;
    while (outcome && done < batch.size() && !stop_.stop_requested()) {
      outcome = commit_next(batch, done);
    }
    inlet_.make_room();
    if (done != 0) source_.acknowledge(batch.after + done);
    return outcome;
  }

  /// A purge rewrites every file, so it waits for a batch without erasures, unless `now`.
  Result<void> purge_if_due(bool now) {
    if (!is_purge_due_ || (std::exchange(has_just_erased_, false) && !now)) return {};
    STELA_TRY(removal::finish_erasures(store_, removal::Reach::files, {.stop = stop_}));
    is_purge_due_ = false;
    return {};
  }

  Deadline next_look() const {
    return is_purge_due_ ? Deadline::clock::now() + std::chrono::seconds(1) : Deadline::max();
  }

 private:
  /// Moves `done` past what is safe. It may also leave it, to be called again.
  Result<void> commit_next(const Batch& batch, std::size_t& done) {
    const auto events = batch.events.events();
    const std::size_t last = one_by_one_ ? done + 1 : batch.size();
    Draft draft(store_, heads_);
    Result<void> refusal;
    std::size_t end = done;
    while (end < last &&
           (refusal = draft.add(events[end], batch.senders[batch.sender_places[end]]))) {
      ++end;
    }
    const Result<Committed> committed = store_.commit(draft.finish(), Durability::durable);
    if (committed && !committed->repeated) {
      STELA_TRY(store_.sync());  // what made the repeats repeats may be another's buffered commit
      backoff_.reset();
      draft.note_heads();
      done = end;
      add(draft.counts());
      if (draft.has_erasures()) {
        STELA_TRY(removal::finish_erasures(store_, removal::Reach::rows, {.stop = stop_}));
        has_just_erased_ = is_purge_due_ = true;
      }
      return refusal;
    }
    if (heads_.forget()) return {};  // only what the store itself says may stop a follower
    if (committed || committed.error().code == ErrorCode::id_reused) {
      if (!std::exchange(one_by_one_, true)) return {};
      return stop_at(
          events[done], "a fork",
          fmt::format("this store has the id {} at another place", excerpt(events[done].id.str())));
    }
    const ErrorCode code = committed.error().code;
    if (code == ErrorCode::disk_full) backoff_.wait(stop_);
    if (code == ErrorCode::disk_full || code == ErrorCode::conflict) return {};
    return committed.error();
  }

  void add(const Followed& more) {
    counts_.stored += more.stored;
    counts_.placeholders += more.placeholders;
    counts_.repeated += more.repeated;
    counts_.ignored += more.ignored;
  }

  const Store& store_;
  Source& source_;
  Inlet& inlet_;
  std::stop_token stop_;
  /// To find the event for which the store refused a commit.
  bool one_by_one_ = false;
  /// An earlier run may have ended before its erasure did.
  bool is_purge_due_ = removal::has_unfinished_erasure(store_).value_or(false);
  bool has_just_erased_ = false;
  Heads heads_;
  Backoff backoff_;
  Followed counts_;
};

Result<Followed> run(const Store& store, Source& source, Inlet& inlet, bool drain,
                     const std::stop_token& stop) {
  const Untraced exact_copies;
  Doorbell& doorbell = inlet.doorbell();
  const std::stop_callback wake(stop, [&] { doorbell.ring(); });
  Result<void> read;
  std::atomic<bool> has_source_ended = false;
  const std::jthread reader([&](const std::stop_token& enough) {
    name_this_thread("stela-follow");
    read = result_of("the source", [&] { return source.run(inlet, enough); });
    has_source_ended = true;
    doorbell.ring();
  });

  Copier copier(store, source, inlet, stop);
  for (Batch batch; !stop.stop_requested(); doorbell.wait(copier.next_look())) {
    const bool is_last = has_source_ended;
    inlet.take(batch);
    Result<void> copied = copier.copy(batch);
    if (copied) copied = copier.purge_if_due(is_last || (drain && batch.catches_up));
    const bool has_failed = !copied && copied.error().code != ErrorCode::closed &&
                            copied.error().code != ErrorCode::cancelled;
    if (stop.stop_requested() && !has_failed) break;
    STELA_TRY(copied);
    if (is_last) STELA_TRY(read);
    copier.counts().finished = drain && batch.catches_up;
    if (copier.counts().finished || is_last) break;
  }
  return copier.counts();
}

}  // namespace
}  // namespace following

Result<Followed> follow(const Store& store, const std::shared_ptr<Source>& source,
                        const FollowOptions& options) {
  if (!source) return Error{ErrorCode::bad_input, "the source is null"};
  STELA_TRY(Tenancy::refuse_bound(store, "follower"));
  if (options_of(store).mode == OpenMode::read_only) {
    return Error{ErrorCode::read_only, "a follower needs a store that is open for writing"};
  }
  STELA_TRY(source->open());
  const std::string topic = source->origin().topic;
  const std::string failure_name = "failed-follow/" + topic;
  detach(store, failure_name);
  const auto presence = std::make_shared<following::Presence>(topic);
  const std::string name = "follow/" + Uuid::random().str();
  STELA_TRY(attach(store, name, presence));
  const absl::Cleanup leave = [&] { detach(store, name); };
  const std::stop_callback pass_on(options.stop, [&] { presence->request_stop(); });
  const ContextScope only_the_senders = ContextScope::exactly({});
  Result<Followed> followed = following::run(Tenancy::whole(store), *source, presence->inlet,
                                             options.drain, presence->stop.get_token());
  if (!followed) {
    (void)attach(store, failure_name,
                 std::make_shared<following::Failure>(topic, followed.error()));
  }
  return followed;
}

// A copy that shared its original's group would get only some partitions, and never see a gap.
Membership follower_group(const Store& store) {
  const StoreInfo info = store.info();
  return Membership::group(
      fmt::format("stela-{}-{}-{:08x}", info.id, info.epoch, folder_stamp(store)));
}

}  // namespace stela
