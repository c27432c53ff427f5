#include <deque>
#include <future>
#include <mutex>
#include <semaphore>
#include <thread>

#include "support/process.hpp"
#include "support/stores.hpp"

namespace stela::testing {
namespace {

/// Runs tasks on the thread that asks for one.
class EventLoop {
 public:
  Executor executor() {
    return [this](std::function<void()> task) {
      const std::lock_guard lock(mutex_);
      tasks_.push_back(std::move(task));
      posted_.release();
    };
  }

  void run_one() {
    posted_.acquire();
    std::unique_lock lock(mutex_);
    const auto task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }

 private:
  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
  std::counting_semaphore<> posted_{0};
};

TEST_CASE("one thread's commits in flight are stored and completed in order, before closing ends") {
  const TempFolder folder;
  constexpr std::uint64_t commits = 3000;
  std::vector<Version> completed;
  {
    const Store store = open_store(folder);
    for (std::uint64_t version = 0; version < commits; ++version) {
      store
          .append_async("s", version, event_with("x"),
                        [&](Result<Appended> result) { completed.push_back(result->version); })
          .value();
    }
  }
  CHECK(completed.size() == commits);
  CHECK(std::ranges::is_sorted(completed));
  CHECK(open_store(folder).version("s").value() == commits);
}

TEST_CASE("completions go through the executor, and a full queue is busy until they have run") {
  const TempFolder folder;
  EventLoop loop;
  const Store store = open_store(folder, {.max_async_commits = 2, .executor = loop.executor()});
  std::vector<std::optional<ErrorCode>> outcomes;
  const auto submit = [&](Expect expect) {
    return store.commit_async(
        Commit().append("s", expect, event_with("")),
        [&, caller = std::this_thread::get_id()](const Result<Committed>& result) {
          CHECK(std::this_thread::get_id() == caller);
          outcomes.push_back(code_of(result));
        });
  };
  CHECK(submit(0));
  CHECK(submit(0));
  CHECK(code_of(submit(1)) == ErrorCode::busy);
  while (outcomes.size() < 2) loop.run_one();
  CHECK(submit(1));
  loop.run_one();
  CHECK(outcomes == decltype(outcomes){std::nullopt, ErrorCode::conflict, std::nullopt});
}

TEST_CASE("bad input is refused at once, without a completion") {
  const TempFolder folder;
  const Store store = open_store(folder);
  bool called = false;
  const auto refused =
      store.append_async("", Expect::any, event_with(""), [&](const auto&) { called = true; });
  store.close().value();
  CHECK(code_of(refused) == ErrorCode::bad_input);
  CHECK_FALSE(called);
}

TEST_CASE("a completion may throw, append, or drop the last handle") {
  const TempFolder folder;
  std::promise<void> released;
  {
    const Store store = open_store(folder);
    store.append_async("s", 0, event_with("1"), [](const auto&) { throw std::runtime_error("no"); })
        .value();
    store
        .append_async("s", 1, event_with("2"),
                      [store, wait = released.get_future().share()](const auto&) {
                        wait.wait();
                        store.append("s", 2, event_with("3")).value();
                      })
        .value();
  }
  released.set_value();
  const Store store = open_store(folder, {.lock_timeout = std::chrono::seconds(60)});
  CHECK(payloads(events_of(store)) == Texts{"1", "2", "3"});
}

TEST_CASE("an executor that throws or drops its tasks does not wedge the store") {
  const bool throws = GENERATE(false, true);
  const TempFolder folder;
  {
    const Store store = open_store(folder, {.max_async_commits = 1, .executor = [=](const auto&) {
                                              if (throws) throw std::runtime_error("stopped");
                                            }});
    for (int version = 0; version < 3; ++version) {
      wait_until([&] {
        return store.append_async("s", version, event_with(""), [store](const auto&) {})
            .has_value();
      });
    }
  }
  CHECK(open_store(folder, {.lock_timeout = std::chrono::seconds(60)}).position() == 3);
}

}  // namespace
}  // namespace stela::testing
