#include <stela/removal/removal.hpp>
#include <stela/store/backup.hpp>

#include "engines/stela.hpp"
#include "harness/check.hpp"
#include "workloads/append.hpp"
#include "workloads/disturbed.hpp"
#include "workloads/fixture.hpp"
#include "workloads/workloads.hpp"

namespace stela::bench {
namespace {

// Each goes to a new folder, and so copies the whole store.
void during_backup(Run& run) {
  Stela stela(copy_fixture(run, stela_engine));
  BackupInfo last;
  Path folder;
  int taken = 0;
  const auto events = measure_disturbed(run, stela, fixture_shape(run.settings()), [&] {
    folder = run.path("backups-" + std::to_string(++taken));
    last = back_up(stela.store(), folder).value();
    return last.position.value;
  });
  check_stored(stela, events);
  restore(folder, run.path("restored")).value();
  check_count("events restored", Store::open(run.path("restored"))->verify()->events,
              last.position.value);
}

// Each takes one stream of 100 events, which have a tenant of their own so that no append meets the
// notice, and rewrites the whole store's files.
void during_erasure(Run& run) {
  Stela stela(copy_fixture(run, stela_engine));
  const Store leaver = stela.store().for_tenant("leaver").value();
  std::uint64_t added = 0;
  const auto events = measure_disturbed(run, stela, fixture_shape(run.settings()), [&] {
    const std::vector<Event> personal(100, {.type = "Noted", .data = R"("personal")"});
    leaver.append("person", Expect::any, personal).value();
    check_count("events erased", erase(leaver, {.streams = {"person"}})->events, personal.size());
    added += personal.size() + 1;
    return stela.store().position().value;
  });
  check_stored(stela, events + added);
}

void truncation(Run& run) {
  const Stela stela(copy_fixture(run, stela_engine));
  std::uint64_t removed = 0;
  const Seconds elapsed = run.time([&] {
    removed =
        truncate(stela.store(), {.all_streams = true, .committed_before = Time::max()})->events;
  });
  check_count("events removed", removed, fixture_shape(run.settings()).events());
  check_count("events left", stela.store().verify()->events, 0);
  run.report_rate(removed, elapsed);
}

}  // namespace

void add_upkeep_workloads(Suite& suite) {
  suite.add("during_backup", "stela", during_backup);
  suite.add("during_erasure", "stela", during_erasure);
  suite.add("truncation", "stela", truncation);
}

}  // namespace stela::bench
