#include "operations/observe/survey.hpp"

#include <ctime>
#include <filesystem>

#include "base/doorbell.hpp"
#include "base/guarded.hpp"
#include "base/task_thread.hpp"
#include "store/companion.hpp"

namespace stela {
namespace {

using namespace std::chrono_literals;
using Surveyed = Result<std::shared_ptr<const Survey>>;

/// A survey that takes longer is stuck, rather than long.
constexpr auto longest_survey = 10s;
constexpr auto oldest_stand_in = 2min;
/// Only tens of thousands of blocked streams cost this much processor time.
constexpr auto costly = 20ms;
/// Keeps costly surveys to a tenth of a core.
constexpr int rest_factor = 9;

std::chrono::nanoseconds processor_time_of_thread() {
  timespec spent{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
  return std::chrono::seconds(spent.tv_sec) + std::chrono::nanoseconds(spent.tv_nsec);
}

std::uint64_t bytes_in(const std::string& folder) {
  std::uint64_t bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::error_code gone_or_no_file;
    const std::uint64_t size = entry.file_size(gone_or_no_file);
    if (!gone_or_no_file) bytes += size;
  }
  return bytes;
}

Surveyed take_survey(const Store& store) {
  auto survey = std::make_shared<Survey>();
  survey->space = STELA_TRY(disk_space(store));
  survey->used_bytes = bytes_in(folder_of(store));
  survey->status = status_of(store);
  return std::shared_ptr<const Survey>(std::move(survey));
}

class Surveyor final : public Companion, public std::enable_shared_from_this<Surveyor> {
 public:
  Surveyed survey(const Store& store, std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    const Deadline now = std::chrono::steady_clock::now();
    if (last_ && now < rest_until_) return *last_;
    if (!began_) begin(store, now);
    const std::uint64_t before = surveys_;
    const Deadline deadline = now + std::min<std::chrono::milliseconds>(patience, 24h);
    if (wait_until(ended_, lock, deadline, [&] { return surveys_ != before; })) return *last_;
    const auto taken = deadline - *began_;
    if (last_ && taken < longest_survey && now - last_ended_ < oldest_stand_in) return *last_;
    return make_error(ErrorCode::timed_out, "no answer has come in {:.1f} s",
                      std::chrono::duration<double>(taken).count());
  }

  void on_commit() override {}
  void request_stop() override {}
  void await_stop(Deadline deadline) override {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<TaskThread> last_thread = thread_;
    lock.unlock();
    if (last_thread) last_thread->join(deadline);
  }

 private:
  void begin(const Store& store, Deadline now) {
    thread_ = std::make_shared<TaskThread>();
    thread_->start("stela-survey", [self = shared_from_this(),
                                    whole = non_owning(store)](const std::stop_token& /*stop*/) {
      self->end(result_of("reading the status", [&] { return take_survey(whole); }));
    });
    began_ = now;
  }

  void end(Surveyed outcome) {
    const std::chrono::nanoseconds cost = processor_time_of_thread();
    const std::lock_guard lock(mutex_);
    last_ = std::move(outcome);
    last_ended_ = std::chrono::steady_clock::now();
    if (cost > costly) rest_until_ = last_ended_ + rest_factor * cost;
    began_.reset();
    ++surveys_;
    ended_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable ended_;
  std::shared_ptr<TaskThread> thread_;
  /// Set while a survey is under way.
  std::optional<Deadline> began_;
  std::uint64_t surveys_ = 0;
  std::optional<Surveyed> last_;
  Deadline last_ended_;
  Deadline rest_until_;
};

}  // namespace

Surveyed survey_of(const Store& store, std::chrono::milliseconds patience) {
  const auto surveyor = STELA_TRY(find_or_attach(store, "surveyor", std::make_shared<Surveyor>()));
  return static_cast<Surveyor&>(*surveyor).survey(store, patience);
}

}  // namespace stela
