#include <cerrno>
#include <cstring>

#include <catch2/catch.hpp>

#include "faults/checks.hpp"
#include "faults/recorder.hpp"
#include "faults/trials.hpp"
#include "faults/workload.hpp"

namespace stela::testing {
namespace {

using Kind = SystemCall::Kind;

/// What fails, from some call on.
enum class Trouble { one_call, full_disk, calls_of_its_kind, every_call };

constexpr std::array trouble_names{"one failure", "a full disk", "failures of one kind",
                                   "failures of every call"};

class Saboteur {
 public:
  Saboteur(const Trial& trial, Trouble trouble, std::uint64_t first_call)
      : trial_(trial), trouble_(trouble), first_call_(first_call) {}

  int operator()(SystemCall& call) {
    const bool needs_room =
        call.kind == Kind::write || call.kind == Kind::create || call.kind == Kind::make_folder;
    if (trouble_ == Trouble::full_disk && !needs_room) return 0;
    const std::uint64_t number = calls_++;
    if (number < first_call_) return 0;
    if (number == first_call_) {
      kind_ = call.kind;
      trial_.begin("from " + call.describe());
      if (trouble_ == Trouble::full_disk && call.bytes.size() >= 1024) {
        call.bytes = call.bytes.substr(0, call.bytes.size() / 1024 * 512);
        return 0;
      }
    }
    const bool is_spared = (trouble_ == Trouble::one_call && number > first_call_) ||
                           (trouble_ == Trouble::calls_of_its_kind && call.kind != kind_);
    return is_spared ? 0 : cause();
  }

  bool has_struck() const { return calls_ > first_call_; }

  /// It must name the cause, and not claim damage, for which an operator would restore a backup.
  void check_clear(const Error& error) const {
    using enum ErrorCode;
    const bool has_fitting_code = error.code == io || error.code == outcome_unknown ||
                                  error.code == write_failed || error.code == disk_full;
    const auto says = [&](const char* text) {
      return error.message.find(text) != std::string::npos;
    };
    // In these places RocksDB drops the cause, or gives only its number.
    const bool names_cause = says(std::strerror(cause())) || says("cannot measure") ||
                             says("error(5)") || says("Seen error") || says("is not a directory") ||
                             error.message.ends_with("/CURRENT");
    require(has_fitting_code && names_cause, "an unclear error: {}: {}", to_string(error.code),
            error.message);
  }

 private:
  int cause() const { return trouble_ == Trouble::full_disk ? ENOSPC : EIO; }

  const Trial& trial_;
  Trouble trouble_;
  std::uint64_t first_call_;
  std::uint64_t calls_ = 0;
  Kind kind_{};
};

/// With the fault gone the store opens, whether or not the power is lost before or after that.
void check_healing(const std::string& folder, Disk disk, const std::vector<Recorder::Entry>& faulty,
                   const History& history, const Promise& promise) {
  std::mt19937_64 random(faulty.size());
  for (const Recorder::Entry& entry : faulty) disk.apply(entry.change);
  const Image before = disk.after_power_loss(random);
  Promises promises(promise.without_power_loss());
  {
    const Recorder recorder(folder, promises);
    check_recovery(folder, history, promises);
    for (const Recorder::Entry& entry : recorder.entries()) disk.apply(entry.change);
  }
  write_image(disk.after_power_loss(random), folder);
  check_recovery(folder, history, promises);

  Promises durable(promise);
  write_image(before, folder);
  check_recovery(folder, history, durable);
}

void fail_workload(const Trial& trial, std::uint64_t seed, Saboteur& saboteur) {
  const std::string folder = trial.path("store");
  Workload workload(seed, {.commits_per_phase = 3, .is_concurrent = false});
  std::vector<Recorder::Entry> entries;
  {
    Recorder recorder(folder, workload.promises());
    recorder.set_fault(std::ref(saboteur));
    workload.run(folder);
    entries = recorder.entries();
  }
  check_healing(folder, {}, entries, workload.history(), workload.promises().now());
  for (const Error& error : workload.errors()) saboteur.check_clear(error);
  if (!workload.errors().empty()) trial.count("faults that were reported");
}

/// A reader and then a writer open a store that was killed.
void fail_recovery(const Trial& trial, std::uint64_t seed, Saboteur& saboteur) {
  const std::string folder = trial.path("store");
  Workload workload(seed, {.commits_per_phase = 3, .is_concurrent = false});
  const Image killed = workload.run_until_killed(folder);
  write_image(killed, folder);
  Promises promises(workload.promises().now().without_power_loss());
  std::vector<Error> errors;
  const auto tolerate = [&](const auto& work) {
    try {
      work();
    } catch (const Exception& failure) {
      errors.push_back(failure.error());
    }
  };
  std::vector<Recorder::Entry> entries;
  {
    Recorder recorder(folder, promises);
    recorder.set_fault(std::ref(saboteur));
    tolerate([&] { check_reader(folder, workload.history(), promises.now()); });
    tolerate([&] { check_recovery(folder, workload.history(), promises); });
    entries = recorder.entries();
  }
  check_healing(folder, Disk(killed), entries, workload.history(), promises.now());
  for (const Error& error : errors) saboteur.check_clear(error);
  if (!errors.empty()) trial.count("faults that were reported");
}

/// In the long form a seed has one kind of trouble, at every call. Otherwise they take turns.
void fail_each_call(void (*scenario)(const Trial&, std::uint64_t, Saboteur&),
                    std::uint64_t short_stride) {
  const Extent extent = Extent::from_environment();
  Trials trials;
  const auto strikes = [&](std::uint64_t seed, std::size_t trouble, std::uint64_t call) {
    const std::string what = fmt::format("trials with {}", trouble_names.at(trouble));
    const std::uint64_t ends = trials.count_of("runs without a fault");
    trials.run(fmt::format("seed {}, {} at call {}", seed, trouble_names.at(trouble), call),
               [&](const Trial& trial) {
                 Saboteur saboteur(trial, static_cast<Trouble>(trouble), call);
                 scenario(trial, seed, saboteur);
                 trial.count(saboteur.has_struck() ? what : "runs without a fault");
               });
    return trials.count_of("runs without a fault") == ends;
  };
  for (std::uint64_t seed = extent.first_seed; seed <= extent.last_seed; ++seed) {
    for (std::size_t trouble = 0; trouble < trouble_names.size(); ++trouble) {
      if (extent.is_long && trouble != (seed - 1) % trouble_names.size()) continue;
      const std::uint64_t stride = extent.is_long ? 1 : short_stride;
      std::uint64_t call = stride * trouble / trouble_names.size();
      while (!trials.has_seen_enough() && strikes(seed, trouble, call)) call += stride;
    }
  }
  CHECK_THAT(trials.report(), Catch::Equals(""));
  CHECK(trials.count_of("faults that were reported") > 5);
}

TEST_CASE("a failure of any call is a clear error, and the store opens once it is gone", "[io]") {
  fail_each_call(fail_workload, 67);
}

TEST_CASE("a failure of any call in a recovery or a reader loses nothing", "[io]") {
  fail_each_call(fail_recovery, 11);
}

}  // namespace
}  // namespace stela::testing
