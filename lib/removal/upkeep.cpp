#include "removal/upkeep.hpp"

#include <atomic>

#include "base/doorbell.hpp"
#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/log.hpp"
#include "base/task_thread.hpp"
#include "removal/erase.hpp"
#include "removal/requests.hpp"
#include "removal/truncate.hpp"
#include "store/companion.hpp"

namespace stela::removal {
namespace {

template <class T>
void log_failure(std::string_view work, const Result<T>& result) {
  if (result || result.error().code == ErrorCode::closed ||
      result.error().code == ErrorCode::cancelled) {
    return;
  }
  log(LogLevel::error, located(work, result.error()).message);
}

class Upkeep final : public Companion, public std::enable_shared_from_this<Upkeep> {
 public:
  explicit Upkeep(const Store& store) : store_(non_owning(store)) {}

  void start(bool has_erasures) {
    thread_.start("stela-upkeep", [self = shared_from_this(), has_erasures](const auto& stop) {
      if (has_erasures) {
        log_failure("cannot finish an erasure",
                    finish_erasures(self->store_, Reach::files, {.stop = stop}));
      }
      self->retain(stop);
    });
  }

  void on_commit() override {
    if (is_idle_.load()) doorbell_.ring();
  }
  void request_stop() override {
    thread_.request_stop();
    doorbell_.ring();
  }
  void await_stop(Deadline deadline) override { thread_.join(deadline); }

 private:
  void retain(const std::stop_token& stop) {
    const auto max_age = options_of(store_).retention.max_age;
    if (!max_age) return;
    // Events stay about a sixteenth longer than they must, so that each pass is worth its while.
    const auto pause = std::max<std::chrono::milliseconds>(*max_age / 16, std::chrono::seconds(1));
    for (Position done; !stop.stop_requested();) {
      log_failure("cannot apply the retention", apply_retention(store_, done, stop));
      is_idle_ = true;
      while (done >= store_.position() && !stop.stop_requested()) doorbell_.wait(Deadline::max());
      is_idle_ = false;
      const Deadline next = Deadline::clock::now() + pause;
      while (Deadline::clock::now() < next && !stop.stop_requested()) doorbell_.wait(next);
    }
  }

  Store store_;
  Doorbell doorbell_;
  std::atomic<bool> is_idle_ = false;
  TaskThread thread_;
};

Result<void> check(const Retention& retention) {
  if (retention.max_age &&
      (retention.max_age->count() < 0 || *retention.max_age > std::chrono::years(100))) {
    return make_error(ErrorCode::bad_input, "the retention's max_age is not from 0 to 100 years");
  }
  for (const std::string& prefix : retention.prefixes) {
    STELA_TRY(check_name("retention's prefix", prefix));
  }
  return {};
}

}  // namespace

Result<void> start_upkeep(const Store& store) {
  STELA_TRY(check(options_of(store).retention));
  const Store whole = non_owning(store);
  const Unfinished unfinished = STELA_TRY(Unfinished::of(whole));
  // Before the service can start its projections. A full disk must not keep the store shut.
  if (!unfinished.requests.empty()) {
    log_failure("cannot finish an erasure", finish_erasures(whole, Reach::rows));
  }
  if (unfinished.empty() && !options_of(store).retention.max_age) return {};
  const auto upkeep = std::make_shared<Upkeep>(store);
  STELA_TRY(attach(store, "upkeep", upkeep));
  upkeep->start(!unfinished.empty());
  return {};
}

}  // namespace stela::removal
