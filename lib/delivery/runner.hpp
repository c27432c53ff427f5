#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include <stela/store/store.hpp>
#include <stela/transport/transport.hpp>

#include "base/doorbell.hpp"
#include "delivery/feed.hpp"
#include "delivery/machine.hpp"
#include "delivery/meters.hpp"
#include "delivery/shaper.hpp"
#include "delivery/tables.hpp"

namespace stela::delivery {

Result<void> check_settings(const DeliveryOptions& options, const Transport* sink);

Sender sender_of(const Store& store, std::string replay_id = {});

/// In place of the real clocks and chance, so that a run can be repeated.
struct Simulated {
  std::function<Moment()> clock;
  std::uint32_t seed = 0;
};

struct Job {
  /// For the log, such as "relay billing".
  std::string label;
  Store store;
  std::shared_ptr<Feed> feed;
  std::shared_ptr<Transport> sink;
  DeliveryOptions options;
  Snapshot start;
  /// Where the ledger is saved, if anywhere.
  std::optional<Tables> tables{};
  /// A crash repeats at most this much work.
  std::chrono::milliseconds save_interval{200};
  /// With an end, `run` returns once it is drained or the store fails. Without, it follows the
  /// feed and waits out its failures.
  std::optional<Position> end{};
  /// Receives the cursor after each read.
  std::function<void(Position)> progress{};
  /// Told of each new dead letter once it is durable, outside the runner's lock.
  std::function<void(const Publication&)> on_dead_letter{};
  std::shared_ptr<Meters> meters = std::make_shared<Meters>();
  /// Such a sink has spans of its own.
  bool calls_handler = false;
  std::optional<Simulated> simulated{};
};

using LedgerAction = std::function<Result<void>(Ledger&)>;

/// Gives a `Machine` its clock, reads, sends and saves. One thread calls `run`; the other members
/// are for any thread, and never wait for the sink or the user's code, which run outside the lock.
class Runner {
 public:
  /// `doorbell` must be rung whenever the feed has more, and outlive the runner.
  Runner(Job job, Doorbell& doorbell);

  /// Delivers until `stop`, the job's end, or an error that it cannot outlast.
  Result<void> run(const std::stop_token& stop);

  /// One turn of `run` without its sleep, for a simulation. Returns when the next one is due,
  /// unless the feed or an operator brings work sooner.
  Result<Deadline> step(const std::stop_token& stop);

  /// Saves the ledger and gives it up. If `run` is still in a send, that batch counts as unsent,
  /// and `run` will return without touching the store.
  Result<void> retire();

  /// Runs `action` on the ledger and saves it. Returns nothing once the runner has retired. If that
  /// save fails, nothing is sent until a later one succeeds.
  std::optional<Result<void>> use_ledger(const LedgerAction& action, Durability durability);
  /// A copy of the ledger, which it first saves if it can. Nothing, once the runner has retired.
  std::optional<Snapshot> snapshot();

  /// Has it read events anew before it sends them. Returns once the send that is under way has
  /// ended, and false if that is not by `deadline`. Its own thread does not wait.
  bool expire_reads(Deadline deadline);

  /// Waits until all that the feed has now, and that can be delivered, has been.
  Result<void> drain(Deadline deadline);
  /// Waits until `run` has returned or the runner has retired, and gives the result of `run`.
  Result<void> wait(Deadline deadline);

  const Shaper& shaper() const { return shaper_; }
  /// Only after `run` has returned, or within a `LedgerAction`.
  Machine& machine() { return machine_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  Moment moment() const;
  Step plan(Moment now);
  Result<Deadline> step(Lock& lock, const std::stop_token& stop);
  Deadline retry_unsaved_change();
  Result<void> read(Lock& lock);
  Result<void> send(Lock& lock, const std::stop_token& stop);
  bool reached_end(Moment now) const;
  void save_if_due(Moment now);
  Result<void> save(Durability durability);
  Result<void> check_writable() const;
  void note_error(const Error& error);
  void announce_news(Moment now);
  void hand_over_dead_letters(Lock& lock);
  Result<void> refuse_own_thread() const;

  Job job_;
  Doorbell& doorbell_;
  Shaper shaper_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Machine machine_;
  Deadline save_due_ = Deadline::max();
  std::multiset<Position> drain_targets_;
  /// It outlasts a drain that times out, so that waiting in slices ends like waiting once.
  std::optional<Deadline> drain_began_;
  /// Why the store cannot be read at present.
  std::optional<Error> store_error_;
  /// Why a change from outside is only in memory. A restart would undo it, so it is not acted on.
  std::optional<Error> unsaved_change_;
  /// Why the feed wants no new events taken up.
  std::optional<Error> obstacle_;
  /// What `run` returned.
  std::optional<Result<void>> ended_;
  bool retired_ = false;
  std::thread::id thread_;
  /// Dead letters for `on_dead_letter`. Only the thread of `run` uses them.
  std::vector<Publication> untold_;
  bool is_telling_ = false;
  bool in_outage_ = false;
  bool outage_logged_ = false;
  Deadline next_outage_warning_;
};

}  // namespace stela::delivery
