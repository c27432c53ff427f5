#include "domain/async_work.hpp"

#include <array>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include <absl/container/flat_hash_map.h>

#include "base/guarded.hpp"
#include "base/task_thread.hpp"
#include "domain/work.hpp"
#include "store/companion.hpp"

namespace stela::domain {
namespace {

/// After this many conflicts a job runs alone, since waiting at random would block a thread.
constexpr std::uint32_t conflicts_before_running_alone = 2;

class Scheduler;

struct Job {
  UnitOfWork unit;
  std::string key;
  TransactionBody body;
  std::function<void(Result<Position>)> done;
  TransactOptions options;
  Context context = current_context();
  std::uint32_t attempts = 0;

  const Store& store() { return detail::Work::of(unit).store(); }

  void complete(Result<Position> result) const {
    const auto scope = ContextScope::exactly(context);
    if (done) call_guarded("a transaction's callback", [&] { done(std::move(result)); });
  }
};

using JobPointer = std::shared_ptr<Job>;

/// For an outcome that no commit's callback brings.
void run_on_executor(const Store& store, const std::function<void()>& task) {
  const Executor& executor = options_of(store).executor;
  executor ? call_guarded("the executor", [&] { executor(task); }) : task();
}

void complete_later(const JobPointer& job, const Error& error) {
  run_on_executor(job->store(), [job, error] { job->complete(error); });
}

/// A job's attempt, from its start until the store has answered or the answer has been dropped.
class Turn {
 public:
  Turn(std::shared_ptr<Scheduler> scheduler, JobPointer job)
      : scheduler_(std::move(scheduler)), job_(std::move(job)) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { end(false); }

  static void take(const std::shared_ptr<Turn>& turn);

 private:
  void end(bool again);

  std::shared_ptr<Scheduler> scheduler_;
  JobPointer job_;
};

/// Loading and deciding may wait for the disk, so they run on threads of the store. Those do not
/// wait for commits, and so keep many in flight.
class Scheduler final : public Companion, public std::enable_shared_from_this<Scheduler> {
 public:
  explicit Scheduler(std::size_t max_jobs) : max_jobs_(max_jobs) {}

  Result<void> submit(JobPointer job) {
    const std::lock_guard lock(mutex_);
    if (stopping_) return make_error(ErrorCode::closed, "the store has been closed");
    if (jobs_ >= max_jobs_) {
      return make_error(ErrorCode::busy, "{} asynchronous transactions are unfinished", jobs_);
    }
    if (!std::exchange(started_, true)) start_threads();
    ++jobs_;
    if (!job->key.empty()) {
      if (const auto [line, is_first] = lines_.try_emplace(job->key); !is_first) {
        line->second.push_back(std::move(job));
        return {};
      }
    }
    ready_.push_back(std::move(job));
    changed_.notify_one();
    return {};
  }

  void end_turn(const JobPointer& job, bool again) {
    std::unique_lock lock(mutex_);
    --turns_;
    running_alone_ = false;
    if (stopping_) {
      lock.unlock();
      if (again) complete_later(job, closed());
      return;
    }
    if (again) {
      (job->attempts >= conflicts_before_running_alone ? urgent_ : ready_).push_back(job);
    } else {
      --jobs_;
      if (!job->key.empty()) admit_next(job->key);
    }
    if (has_job()) changed_.notify_all();
  }

  void on_commit() override {}

  void request_stop() override {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
  }

  void await_stop(Deadline deadline) override {
    for (TaskThread& thread : threads_) thread.join(deadline);
    std::unique_lock lock(mutex_);
    std::deque<JobPointer> left = std::exchange(urgent_, {});
    for (JobPointer& job : std::exchange(ready_, {})) left.push_back(std::move(job));
    for (auto& [key, line] : std::exchange(lines_, {}))
      left.insert(left.end(), line.begin(), line.end());
    lock.unlock();
    for (const JobPointer& job : left) complete_later(job, closed());
  }

 private:
  static Error closed() { return {ErrorCode::closed, "the store was closed before the work ran"}; }

  void start_threads() {
    for (TaskThread& thread : threads_) {
      thread.start("stela-work", [self = shared_from_this()](const std::stop_token&) {
        while (const auto turn = self->next_turn()) Turn::take(turn);
      });
    }
  }

  bool has_job() const {
    return !running_alone_ && (urgent_.empty() ? !ready_.empty() : turns_ == 0);
  }

  std::shared_ptr<Turn> next_turn() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || has_job(); });
    if (stopping_) return nullptr;
    running_alone_ = !urgent_.empty();
    std::deque<JobPointer>& queue = running_alone_ ? urgent_ : ready_;
    auto turn = std::make_shared<Turn>(shared_from_this(), std::move(queue.front()));
    queue.pop_front();
    ++turns_;
    return turn;
  }

  void admit_next(const std::string& key) {
    const auto line = lines_.find(key);
    if (line->second.empty()) return lines_.erase(line);
    ready_.push_back(std::move(line->second.front()));
    line->second.pop_front();
  }

  std::size_t max_jobs_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<JobPointer> ready_;
  std::deque<JobPointer> urgent_;
  /// For each key that has a job under way, those that wait behind it.
  absl::flat_hash_map<std::string, std::list<JobPointer>> lines_;
  std::size_t jobs_ = 0;
  std::size_t turns_ = 0;
  bool running_alone_ = false;
  bool started_ = false;
  bool stopping_ = false;
  std::array<TaskThread, 2> threads_;
};

void Turn::take(const std::shared_ptr<Turn>& turn) {
  const JobPointer job = turn->job_;
  detail::Work& work = detail::Work::of(job->unit);
  const auto scope = ContextScope::exactly(job->context);
  ++job->attempts;
  work.run([&] { return job->body(job->unit); });
  const Commit& commit = work.prepare(job->unit);
  const auto answer = [turn, job](const Result<Committed>& committed) {
    detail::Work& answered = detail::Work::of(job->unit);
    Result<Position> result = answered.finish(committed);
    const bool again = answered.is_worth_repeating() && job->attempts < job->options.max_attempts;
    turn->end(again);
    if (!again) job->complete(std::move(result));
  };
  const auto durability = work.durability(job->options.durability);
  const auto queued = job->store().commit_async(commit, answer, durability);
  if (queued) return;
  // The job has been accepted, so a full queue only makes this thread wait.
  Result<Committed> committed = queued.error().code == ErrorCode::busy
                                    ? job->store().commit(commit, durability)
                                    : queued.error();
  run_on_executor(job->store(), [answer, committed = std::move(committed)] { answer(committed); });
}

void Turn::end(bool again) {
  if (const auto scheduler = std::exchange(scheduler_, nullptr)) scheduler->end_turn(job_, again);
}

}  // namespace

Result<void> submit_work(const Store& store, std::string key, TransactionBody body,
                         std::function<void(Result<Position>)> done, TransactOptions options) {
  static const std::string name = "asynchronous work";
  std::shared_ptr<Companion> scheduler = find_companion(store, name);
  if (!scheduler) {
    const std::size_t max_jobs = options_of(store).max_async_commits;
    scheduler = STELA_TRY(find_or_attach(store, name, std::make_shared<Scheduler>(max_jobs)));
  }
  return static_cast<Scheduler&>(*scheduler)
      .submit(std::make_shared<Job>(
          Job{UnitOfWork(store), std::move(key), std::move(body), std::move(done), options}));
}

}  // namespace stela::domain
