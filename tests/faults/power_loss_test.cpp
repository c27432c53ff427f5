#include <set>

#include <catch2/catch.hpp>

#include "faults/checks.hpp"
#include "faults/recorder.hpp"
#include "faults/trials.hpp"
#include "faults/workload.hpp"
#include "store/format/checksum.hpp"

namespace stela::testing {
namespace {

using Entries = std::vector<Recorder::Entry>;

std::uint64_t fingerprint(const Image& image) {
  std::uint64_t sum = 0;
  for (const auto& [name, bytes] : image) sum += checksum(name) * (checksum(bytes) | 1);
  return sum;
}

/// Runs the workload once, and then cuts the power after each change that it made.
class PowerCuts {
 public:
  /// It takes one point in `stride`.
  PowerCuts(const Trial& trial, std::uint64_t seed, std::uint64_t stride)
      : trial_(trial),
        stride_(stride),
        random_(seed),
        workload_(seed, {.commits_per_phase = 4 + seed % 13,
                         .has_large_events = seed % 16 == 0,
                         .has_erasure = seed % 4 == 1}) {}

  void run() {
    const Entries entries = record();
    cut_after_each(Disk(), entries, workload_.promises().now(), "");
    trial_.count("distinct images", images_.size());
  }

 private:
  Entries record() {
    const std::string folder = trial_.path("store");
    const Entries entries = [&] {
      const Recorder recorder(folder, workload_.promises());
      workload_.run(folder);
      return recorder.entries();
    }();
    for (const Error& error : workload_.errors()) throw Exception(error);
    Disk disk;
    for (const auto& [promise, change] : entries) {
      disk.apply(change);
      if (change.call.new_name.ends_with(".log")) trial_.count("log files reused");
    }
    require(disk.cached() == read_image(folder), "some change to the folder was not recorded");
    return entries;
  }

  bool one_in(std::uint64_t count) { return random_() % count == 0; }

  /// `earlier` names the crash from which these are the recovery, if they are.
  void cut_after_each(Disk disk, const Entries& entries, const Promise& last,
                      const std::string& earlier) {
    for (std::size_t index = 0; index < entries.size(); ++index) {
      const Change& change = entries[index].change;
      disk.apply(change);
      if (!one_in(stride_)) continue;
      const Promise& promise =
          index + 1 < entries.size() ? entries[index + 1].promised_before : last;
      const std::string point =
          fmt::format("{}after change {} ({})", earlier, index, change.call.describe());
      const Image image = disk.after_power_loss(random_);
      images_.insert(fingerprint(image));
      trial_.count(earlier.empty() ? "crash points in the workload" : "crash points in recovery");
      const bool passed = trial_.attempt(point, [&] { check(image, promise); });
      if (!passed || !earlier.empty() || !one_in(100)) continue;
      if (one_in(2)) {
        cut_recovery(Disk(image), promise, promise, "power loss " + point);
      } else {
        cut_recovery(disk, promise.without_power_loss(), promise, "a kill " + point);
      }
    }
  }

  void check(const Image& image, const Promise& promise) {
    write_image(image, folder_);
    if (promise.erasure == Promise::Stage::done) check_no_secret(image);
    if (one_in(16)) {
      check_reader(folder_, workload_.history(), promise);
      trial_.count("images also opened read-only");
    }
    Promises promises(promise);
    check_recovery(folder_, workload_.history(), promises);
    if (promise.erasure == Promise::Stage::begun && one_in(32)) {
      check_erasure_finishes(folder_);
      trial_.count("erasures followed to their end");
    }
  }

  /// The recovery must find `expected`, and a power loss in it must leave `durable`.
  void cut_recovery(const Disk& disk, const Promise& expected, const Promise& durable,
                    const std::string& crash) {
    Promises promises(expected);
    Entries entries;
    trial_.attempt(crash, [&] {
      write_image(disk.cached(), folder_);
      const Recorder recorder(folder_, promises);
      check_recovery(folder_, workload_.history(), promises);
      entries = recorder.entries();
    });
    for (Recorder::Entry& entry : entries) entry.promised_before.durable = durable.durable;
    cut_after_each(disk, entries, promises.now(), crash + ", then ");
  }

  const Trial& trial_;
  std::string folder_ = trial_.path("image");
  std::uint64_t stride_;
  std::mt19937_64 random_;
  Workload workload_;
  std::set<std::uint64_t> images_;
};

TEST_CASE("power loss at any change, and again in the recovery, breaks no promise", "[power]") {
  const Extent extent = Extent::from_environment();
  Trials trials;
  for (std::uint64_t seed = extent.first_seed; seed <= extent.last_seed; ++seed) {
    trials.run(fmt::format("seed {}", seed),
               [&](const Trial& trial) { PowerCuts(trial, seed, extent.is_long ? 1 : 2).run(); });
  }
  CHECK_THAT(trials.report(), Catch::Equals(""));
  CHECK(trials.count_of("crash points in the workload") > 100);
  CHECK(trials.count_of("log files reused") > 0);
}

}  // namespace
}  // namespace stela::testing
