#include <list>
#include <map>
#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stela/follow/follow.hpp>
#include <stela/operations/config.hpp>

#include "base/doorbell.hpp"
#include "base/guarded.hpp"
#include "base/text.hpp"
#include "base/thread_name.hpp"
#include "relay/relay_thread.hpp"

namespace stela {
namespace {

std::string title(std::string_view table, const auto& entry) {
  return fmt::format("{}: {}.{}", entry.place, table, entry.name);
}

template <class Value>
Result<Value> about(const std::string& title, Result<Value> result) {
  return result ? std::move(result) : located(title, std::move(result).error());
}

template <class Part>
using ByName = std::map<std::string, Part, std::less<>>;

template <class Part>
const Part& named(const ByName<Part>& parts, std::string_view noun, std::string_view name) {
  if (const auto found = parts.find(name); found != parts.end()) return found->second;
  throw Exception(make_error(ErrorCode::not_found, "there is no {} {}", noun, excerpt(name)));
}

}  // namespace

class RunningServices {
 public:
  explicit RunningServices(Store store) : store_(std::move(store)) {}
  RunningServices(const RunningServices&) = delete;
  RunningServices& operator=(const RunningServices&) = delete;
  ~RunningServices() { (void)stop(default_stop_deadline()); }  // failures are logged

  /// Relays come late: what they have sent cannot be taken back, and a consumer's port is the
  /// likeliest thing to fail.
  Result<void> start(Config config) {
    std::vector<std::pair<std::string, std::shared_ptr<Source>>> topics;
    for (const Config::FollowerEntry& entry : config.followers) {
      const std::string label = title("followers", entry);
      topics.emplace_back(label, STELA_TRY(about(label, entry.source_for(store_))));
    }
    for (Config::ConsumerEntry& entry : config.consumers) {
      STELA_TRY(adopt(consumers_, entry.name, title("consumers", entry),
                      Consumer::start(store_, entry.name, std::move(entry.source),
                                      std::move(entry.handlers), entry.options)));
    }
    for (Config::RelayEntry& entry : config.relays) {
      STELA_TRY(adopt(
          relays_, entry.name, title("relays", entry),
          Relay::start(store_, entry.name, std::move(entry.transport), std::move(entry.options))));
    }
    for (const auto& [label, topic] : topics) {
      watch(label, [this, name = label, source = topic]() -> Result<void> {
        const Result<Followed> followed = follow(store_, source, {.stop = stopping_.get_token()});
        if (followed) return {};
        log(LogLevel::error, located(name, followed.error()).message);
        return followed.error();
      });
    }
    return {};
  }

  const ByName<Relay>& relays() const { return relays_; }
  const ByName<Consumer>& consumers() const { return consumers_; }

  Result<void> wait(Deadline deadline) {
    std::unique_lock lock(mutex_);
    const bool is_over = wait_until(changed_, lock, deadline, [&] {
      return !failure_ || stopping_.stop_requested() || (ended_ > 0 && ended_ == watchers_.size());
    });
    if (is_over) return failure_;
    return make_error(ErrorCode::timed_out, "the services were still running at the deadline");
  }

  /// What takes events in stops before what sends them out.
  Result<void> stop(Deadline deadline) {
    std::unique_lock lock(mutex_);
    stopping_.request_stop();
    changed_.notify_all();
    lock.unlock();
    Result<void> outcome;
    const auto stop_each = [&](const auto& parts) {
      for (const auto& [name, part] : parts) {
        if (Result<void> stopped = part.stop(deadline); outcome) outcome = std::move(stopped);
      }
    };
    stop_each(consumers_);
    stop_each(relays_);
    lock.lock();
    if (wait_until(changed_, lock, deadline, [&] { return ended_ == watchers_.size(); })) {
      return outcome;
    }
    return outcome
               ? make_error(ErrorCode::timed_out, "a follower was still running at the deadline")
               : outcome;
  }

 private:
  template <class Part>
  Result<void> adopt(ByName<Part>& parts, const std::string& name, const std::string& label,
                     Result<Part> started) {
    const Part& part =
        parts.emplace(name, STELA_TRY(about(label, std::move(started)))).first->second;
    watch(label, [&part] { return part.wait(); });
    return {};
  }

  /// Runs `until_end` on a thread of its own, and notes how it ends.
  void watch(std::string label, std::function<Result<void>()> until_end) {
    const std::lock_guard adding(mutex_);
    watchers_.emplace_back([this, label = std::move(label), until_end = std::move(until_end)] {
      name_this_thread("stela-service");
      Result<void> outcome = about(label, result_of("it", until_end));
      const std::lock_guard lock(mutex_);
      if (failure_) failure_ = std::move(outcome);
      ++ended_;
      changed_.notify_all();
    });
  }

  Store store_;
  ByName<Relay> relays_;
  ByName<Consumer> consumers_;
  std::stop_source stopping_;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// The first one.
  Result<void> failure_;
  std::size_t ended_ = 0;
  /// Last, so that they are joined first.
  std::list<std::jthread> watchers_;
};

Result<void> Services::check(const Store& store, const Config& config) {
  std::vector<std::string> mistakes;
  for (const Config::RelayEntry& entry : config.relays) {
    const Result<void> fit = RelayThread::check(
        store, {.name = entry.name, .sink = entry.transport, .options = entry.options});
    if (fit) continue;
    if (fit.error().code != ErrorCode::bad_input) return fit.error();
    mistakes.push_back(located(title("relays", entry), fit.error()).message);
  }
  if (mistakes.empty()) return {};
  return make_error(ErrorCode::bad_input, "{}", fmt::join(mistakes, "\n"));
}

Result<Services> Services::start(const Store& store, Config config) {
  STELA_TRY(check(store, config));
  auto running = std::make_unique<RunningServices>(store);
  STELA_TRY(running->start(std::move(config)));
  return Services(std::move(running));
}

Services::Services(std::unique_ptr<RunningServices> running) : running_(std::move(running)) {}
Services::Services(Services&&) noexcept = default;
Services& Services::operator=(Services&&) noexcept = default;
Services::~Services() = default;

const Relay& Services::relay(std::string_view name) const {
  return named(running_->relays(), "relay", name);
}

const Consumer& Services::consumer(std::string_view name) const {
  return named(running_->consumers(), "consumer", name);
}

Result<void> Services::wait(Deadline deadline) const { return running_->wait(deadline); }

Result<void> Services::stop() const { return stop(default_stop_deadline()); }

Result<void> Services::stop(Deadline deadline) const { return running_->stop(deadline); }

}  // namespace stela
