#include <array>
#include <atomic>
#include <filesystem>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

#include "store/ledger.hpp"
#include "support/data_syncs.hpp"
#include "support/process.hpp"

namespace stela::testing {
namespace {

constexpr int writers = 3;

/// How many commits each writer has had acknowledged, in a file that both processes map.
class Progress {
 public:
  explicit Progress(const std::string& path) {
    if (!std::filesystem::exists(path)) write_file(path, std::string(sizeof(Counts), 0));
    std::FILE* file = std::fopen(path.c_str(), "r+e");
    counts_ = static_cast<Counts*>(
        ::mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED, ::fileno(file), 0));
    std::fclose(file);
  }
  Progress(const Progress&) = delete;
  ~Progress() { ::munmap(counts_, sizeof(Counts)); }

  std::atomic<std::uint64_t>& operator[](int writer) const { return (*counts_)[writer]; }

  void await(std::uint64_t commits) const {
    wait_until([&] { return (*this)[0] >= commits; });
  }

 private:
  using Counts = std::array<std::atomic<std::uint64_t>, writers>;
  Counts* counts_;
};

// Hidden: `start_writer` runs it.
TEST_CASE("write until killed", "[.]") {
  const std::string folder = std::getenv("STELA_TEST_FOLDER");
  const bool buffered = std::getenv("STELA_TEST_BUFFERED") != nullptr;
  ::alarm(120);
  const Progress progress(folder + "/progress");
  const Store store = Store::open(folder + "/db", {.durability = buffered ? Durability::buffered
                                                                          : Durability::durable,
                                                   .memory_budget = small_budget})
                          .value();
  std::vector<std::jthread> threads;
  threads.reserve(writers);
  for (int writer = 0; writer < writers; ++writer) {
    threads.emplace_back([&, writer] {
      for (auto number = store.version(ledger::stream(writer, 'a'))->value + 1;; ++number) {
        store.commit(ledger::commit(writer, number)).value();
        progress[writer] = number;
        if (buffered) ::usleep(100);  // so that checking can keep up
      }
    });
  }
}

/// It is killed with its scope.
Process start_writer(const TempFolder& folder, Durability durability) {
  return Process(
      {"env", "STELA_TEST_FOLDER=" + folder.path(),
       durability == Durability::buffered ? "STELA_TEST_BUFFERED=1" : "STELA_TEST_DURABLE=1",
       program("test-store"), "write until killed"});
}

TEST_CASE("kill -9 during appends loses nothing that was acknowledged") {
  const Durability durability = GENERATE(Durability::durable, Durability::buffered);
  const TempFolder folder;
  const Progress progress(folder / "progress");
  std::mt19937_64 random(5);
  for (int cycle = 0; cycle < 12; ++cycle) {
    {
      const Process writer = start_writer(folder, durability);
      progress.await(progress[0] + 1 + random() % 250);
    }
    // Every other time, it is the next writer that recovers.
    const OpenMode mode = cycle % 2 == 0 ? OpenMode::read_only : OpenMode::existing;
    const Store store = Store::open(folder / "db", {.mode = mode}).value();
    for (int writer = 0; writer < writers; ++writer) {
      REQUIRE(ledger::checked_commits(store, writer) >= progress[writer]);
    }
    REQUIRE(store.verify());
  }
}

TEST_CASE("another process sees whole commits, up to the last acknowledged one") {
  const Durability durability = GENERATE(Durability::durable, Durability::buffered);
  const TempFolder folder;
  const Progress progress(folder / "progress");
  const Process writer = start_writer(folder, durability);
  progress.await(1);
  const Store reader = Store::open(folder / "db", {.mode = OpenMode::read_only}).value();
  CHECK(code_of(reader.append("s", Expect::any, event_with(""))) == ErrorCode::read_only);

  while (progress[0] < 1500) {
    const std::uint64_t acknowledged = progress[1];
    reader.refresh().value();
    REQUIRE(ledger::checked_commits(reader, 1) >= acknowledged);
    const Store fresh = Store::open(folder / "db", {.mode = OpenMode::read_only}).value();
    REQUIRE(fresh.position() >= reader.position());
    REQUIRE(fresh.verify());
  }
}

TEST_CASE("a follower sees each position once, through flushes and the writer's restarts") {
  const TempFolder folder;
  const Progress progress(folder / "progress");
  Store::open(folder / "db").value();
  const Store follower = Store::open(folder / "db", {.mode = OpenMode::read_only}).value();
  Position seen = 0;
  std::uint64_t gaps = 0;
  for (const Durability durability :
       {Durability::durable, Durability::buffered, Durability::durable}) {
    const Process writer = start_writer(folder, durability);
    for (const Position goal = seen + 5000; seen < goal;) {
      REQUIRE(follower.wait_for(seen + 1, patiently()).value() > seen);
      follower
          .read_all({.from = seen + 1},
                    [&](const EventView& event) {
                      if (event.position != ++seen) ++gaps;
                    })
          .value();
      REQUIRE(seen.value % 2 == 0);
    }
  }
  CHECK(gaps == 0);
  CHECK(Store::open(folder / "db")->position() >= seen);
}

TEST_CASE("a reader syncs buffered commits before it shows them") {
  const TempFolder folder;
  const Store writer = open_store(folder, {.durability = Durability::buffered});
  const Store reader = open_store(folder, {.mode = OpenMode::read_only});
  writer.append("s", Expect::any, event_with("1")).value();
  CHECK(reader.position() == 0);
  const int syncs_before = data_syncs();
  CHECK(reader.refresh().value() == 1);
  CHECK(data_syncs() == syncs_before + 1);
}

TEST_CASE("a reader keeps up with rows and events that bypass the log") {
  const TempFolder folder;
  const Store writer = open_store(folder);
  const Store reader = open_store(folder, {.mode = OpenMode::read_only});
  reader.wait_for(0, patiently()).value();
  for (std::uint64_t round = 0; round < 10; ++round) {
    writer.commit(Commit().put("t", "k", "old")).value();
    writer
        .commit(Commit().append("s", round, event_with("")).put("t", "k", "new"),
                Durability::deferred)
        .value();
    writer.sync().value();
    REQUIRE(reader.refresh().value() == round + 1);
    REQUIRE(reader.get("t", "k").value() == "new");
  }
}

// Hidden: the next test runs it.
TEST_CASE("exit with a global store", "[.]") {
  static std::optional<Store> global;
  global =
      Store::open(std::getenv("STELA_TEST_FOLDER"), {.durability = Durability::deferred}).value();
  global->append("s", 0, event_with("kept")).value();
}

TEST_CASE("a store that is still open when the program exits is closed cleanly") {
  const TempFolder folder;
  CHECK(Process({"env", "STELA_TEST_FOLDER=" + folder.path(), program("test-store"),
                 "exit with a global store"})
            .wait()
            .status == 0);
  CHECK(payloads(events_of(open_store(folder))) == Texts{"kept"});
}

}  // namespace
}  // namespace stela::testing
