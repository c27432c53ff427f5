#include <filesystem>
#include <iostream>
#include <random>
#include <sched.h>
#include <sys/mount.h>
#include <thread>
#include <unistd.h>

#include <catch2/catch.hpp>

#include <stela/relay/relay.hpp>
#include <stela/removal/removal.hpp>

#include "faults/trials.hpp"
#include "faults/workload.hpp"
#include "support/files.hpp"
#include "support/patience.hpp"

namespace stela::testing {
namespace {

/// Mounts a file system that only this process sees. False if the machine does not allow it.
bool mount_small_disk(const std::string& folder, int mebibytes) {
  std::filesystem::create_directory(folder);
  const std::string user = fmt::format("0 {} 1", ::geteuid());
  const std::string group = fmt::format("0 {} 1", ::getegid());
  if (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
  try {
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", user);
    write_file("/proc/self/gid_map", group);
  } catch (const std::runtime_error&) {
    return false;
  }
  const std::string size = fmt::format("size={}m", mebibytes);
  return ::mount("tmpfs", folder.c_str(), "tmpfs", 0, size.c_str()) == 0;
}

/// A store on a small disk, which it fills with payloads that do not compress.
class Filler {
 public:
  Filler(const std::string& folder, const StoreOptions& options, std::uint64_t seed)
      : store_(Store::open(folder, options).value()), random_(seed) {}

  const Store& store() const { return store_; }

  Result<Appended> append() {
    Event event{.type = "Filled", .data = std::string(4000, 0)};
    for (char& byte : event.data) byte = static_cast<char>(random_());
    if (random_() % 4 == 0) event.tags = {"tag"};
    return store_.append(fmt::format("stream-{}", random_() % 50), Expect::any, event);
  }

  void fill() {
    Position before = store_.position();
    auto appended = append();
    for (; appended; appended = append()) before = appended->position;
    require(appended.error().code == ErrorCode::disk_full, "the refusal is not clean: {}",
            appended.error().message);
    require(store_.position() == before, "a refused append was stored");
  }

  void await_room() {
    const Deadline deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    for (auto appended = append(); !appended; appended = append()) {
      if (appended.error().code != ErrorCode::disk_full || Deadline::clock::now() > deadline) {
        appended.value();
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

 private:
  Store store_;
  std::mt19937_64 random_;
};

void fill_and_free(const Trial& trial, const std::string& disk, std::size_t budget,
                   std::uint64_t seed) {
  StoreOptions options = small_store(OpenMode::create);
  options.memory_budget = budget;
  const std::string ballast = disk + "/ballast";
  write_file(ballast, std::string(8 << 20, 'x'));
  {
    Filler filler(disk + "/store", options, seed);
    const Store& store = filler.store();
    trial.begin("filling");
    filler.fill();

    trial.begin("reading and relaying on a full disk");
    const auto transport = std::make_shared<MemoryTransport>(1 << 20, 1 << 30);
    const Relay relay = Relay::start(store, "relay", transport).value();
    relay.drain(patiently()).value();
    require(transport->take().size() == store.verify()->events, "the relay has not sent all");

    trial.begin("resuming once another file is deleted");
    std::this_thread::sleep_for(std::chrono::milliseconds(1200));  // files are merged in a pause
    std::filesystem::remove(ballast);
    filler.await_room();
    filler.fill();
    relay.drain(patiently()).value();
    trial.begin("closing on a full disk");
    store.close().value();
  }
  trial.begin("opening on a full disk");
  Filler filler(disk + "/store", options, seed + 1);
  filler.fill();
  Outbox(filler.store(), "relay").remove().value();

  trial.begin("removing events on a full disk");
  const Position last = filler.store().position();
  const Time middle = [&] {
    Time time;
    const auto note = [&](const EventView& event) { time = event.commit_time; };
    filler.store().read_all({.from = last.value / 4, .limit = 1}, note).value();
    return time;
  }();
  require(truncate(filler.store(), {.all_streams = true, .committed_before = middle})->events > 0,
          "nothing was removed");
  trial.begin("resuming once events are removed");
  filler.await_room();
  filler.store().verify().value();
  trial.count("disks filled");
}

TEST_CASE("on a full disk appends are refused, all else goes on, and they resume", "[full]") {
  const Extent extent = Extent::from_environment();
  Trials trials;
  for (std::uint64_t seed = extent.first_seed; seed <= extent.last_seed; ++seed) {
    for (const std::size_t budget : {std::size_t{8} << 20, StoreOptions().memory_budget}) {
      const int mebibytes = 48 + static_cast<int>((seed - 1) % 8) * 32;
      trials.run(fmt::format("{} MiB, with a budget of {}", mebibytes, budget >> 20),
                 [&](const Trial& trial) {
                   const std::string disk = trial.path("disk");
                   if (!mount_small_disk(disk, mebibytes)) return trial.count("mounts refused");
                   fill_and_free(trial, disk, budget, seed);
                 });
    }
  }
  CHECK_THAT(trials.report(), Catch::Equals(""));
  if (trials.count_of("mounts refused") > 0) std::cout << "SKIPPED: no mount is allowed here\n";
}

}  // namespace
}  // namespace stela::testing
