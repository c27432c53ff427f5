#include <atomic>
#include <filesystem>
#include <future>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

#include "support/stores.hpp"

namespace stela::testing {
namespace {

using Catch::Contains;

TEST_CASE("only creating makes a store, and never among other files") {
  const TempFolder folder;
  for (const OpenMode mode : {OpenMode::existing, OpenMode::read_only}) {
    CHECK(code_of(Store::open(folder / "typo", {.mode = mode})) == ErrorCode::not_found);
    CHECK(code_of(Store::open(folder.path(), {.mode = mode})) == ErrorCode::not_found);
  }
  CHECK(std::filesystem::is_empty(folder.path()));

  write_file(folder / "000001.log", "someone's log");
  CHECK_THAT(message_of(Store::open(folder.path())), Contains("not empty"));
  CHECK_THAT(message_of(Store::open(folder / "000001.log")), Contains("is a file"));
  CHECK_THAT(message_of(Store::open(folder / "000001.log/a/db")), Contains("log is a file"));
  CHECK(read_file(folder / "000001.log") == "someone's log");
  CHECK(Store::open(folder / "new/nested/"));
}

TEST_CASE("a store keeps its id and source") {
  const TempFolder folder;
  const StoreInfo first = open_store(folder).info();
  CHECK(first.source == "urn:stela:" + first.id);
  CHECK(open_store(folder, {.mode = OpenMode::read_only}).info().id == first.id);
  CHECK_THAT(message_of(Store::open(folder.path(), {.source = "/other"})), Contains(first.source));
}

TEST_CASE("a second writer is told who has the store, or waits for it") {
  const TempFolder folder;
  const Store first = open_store(folder);
  const auto refused = Store::open(folder.path(), {.lock_timeout = std::chrono::milliseconds(20)});
  CHECK(code_of(refused) == ErrorCode::in_use);
  CHECK_THAT(message_of(refused), Contains("test-store (process " + std::to_string(::getpid())));

  auto second = std::async(std::launch::async, [&] {
    return open_store(folder, {.lock_timeout = std::chrono::seconds(60)}).position();
  });
  first.append("s", 0, event_with("")).value();
  first.close().value();
  CHECK(second.get() == 1);
}

TEST_CASE("closing under load loses no acknowledged commit, and later calls say closed") {
  const TempFolder folder;
  const Store store = open_store(folder);
  std::atomic<std::uint64_t> acknowledged = 0;
  std::atomic<int> other_errors = 0;
  const auto until_closed = [&](auto call) {
    return std::jthread([&other_errors, call] {
      auto result = call();
      while (result) result = call();
      if (code_of(result) != ErrorCode::closed) ++other_errors;
    });
  };
  const auto append = [&] {
    auto appended = store.append("s", Expect::any, event_with("x"));
    if (appended) ++acknowledged;
    return appended;
  };
  {
    const std::array threads{until_closed(append),
                             until_closed(append),
                             until_closed(append),
                             until_closed([&] { return store.read("s", [](const EventView&) {}); }),
                             until_closed([&] { return store.sync(); }),
                             until_closed([&] { return store.wait_for(UINT64_MAX, patiently()); })};
    store.wait_for(200, patiently()).value();
    CHECK(store.close());
  }
  CHECK(other_errors == 0);
  CHECK(store.close());
  CHECK(open_store(folder).position() == acknowledged.load());
}

TEST_CASE("running out of file descriptors stops writes, and loses nothing") {
  const TempFolder folder;
  std::uint64_t acknowledged = 0;
  {
    const Store store = open_store(folder, {.memory_budget = small_budget});
    const auto append = [&] {
      return store.append("s", Expect::any, event_with(std::string(20'000, 'x')));
    };
    rlimit usual{};
    ::getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit none{0, usual.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &none);
    while (acknowledged < 1000 && append()) ++acknowledged;
    ::setrlimit(RLIMIT_NOFILE, &usual);
    CHECK_THAT(message_of(append()), Contains("Too many open files"));
  }
  CHECK(open_store(folder).verify()->events == acknowledged);
}

TEST_CASE("many short sessions do not pile up files") {
  const TempFolder folder;
  constexpr int sessions = 100;
  for (int session = 0; session < sessions; ++session) {
    open_store(folder).append("s", session, {{.type = "T", .id = std::to_string(session)}}).value();
  }
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) < 60);
  CHECK(open_store(folder).verify()->events == sessions);
}

TEST_CASE("closing waits for a read until its deadline, and a read may close the store") {
  const TempFolder folder;
  const Store store = open_store(folder);
  store.append("s", 0, event_with("")).value();
  const bool from_other_thread = GENERATE(false, true);
  store
      .read("s",
            [&](const EventView&) {
              const auto close = [&] {
                return code_of(store.close(std::chrono::steady_clock::now()));
              };
              if (from_other_thread) {
                CHECK(std::async(std::launch::async, close).get() == ErrorCode::timed_out);
              } else {
                CHECK(close() == std::nullopt);
              }
            })
      .value();
  CHECK(Store::open(folder.path()));
}

}  // namespace
}  // namespace stela::testing
