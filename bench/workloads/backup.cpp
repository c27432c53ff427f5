#include <stela/backup.hpp>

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

}  // namespace

void add_backup_workloads(Suite& suite) { suite.add("during_backup", "stela", during_backup); }

}  // namespace stela::bench
