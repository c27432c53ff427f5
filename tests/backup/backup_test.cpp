#include <csignal>
#include <iostream>
#include <sys/resource.h>
#include <thread>

#include "backup/fixture.hpp"
#include "cli/cli.hpp"

namespace stela::testing {
namespace {

std::string largest_file(const std::string& folder) {
  const auto files = files_in(folder);
  return folder + '/' + std::ranges::max_element(files, {}, [](const auto& file) {
                          return file.second.size();
                        })->first;
}

TEST_CASE_METHOD(Shelved, "a restored backup has all that was acknowledged, in the next epoch") {
  fill(store, 500);
  store.commit(Commit().put("notes", "k", "v"), Durability::deferred).value();
  const Texts first = contents(store);
  const BackupInfo full = back_up(store, backups).value();
  fill(store, 10);
  const BackupInfo second = back_up(store, backups).value();
  CHECK(full.position == 1500);
  CHECK(full.copied_bytes == full.bytes);
  CHECK(second.number == 2);
  CHECK(second.copied_bytes < full.bytes / 10);

  const auto before = files_in(backups);
  CHECK(contents(restored({.backup = 1})) == first);
  const Store copy = restored();
  CHECK(contents(copy) == contents(store));
  CHECK(files_in(backups) == before);
  CHECK(copy.info().id == store.info().id);
  CHECK(copy.info().epoch == 2);
  CHECK(copy.info().forked_after == 1530);

  for (const Store& each : {store, copy}) each.append("s", 0, event_with("same")).value();
  CHECK(events_in(copy, "s")[0].id != events_in(store, "s")[0].id);
  for (const auto& entry : fs::recursive_directory_iterator(backups)) {
    CHECK((entry.status().permissions() & (fs::perms::group_all | fs::perms::others_all)) ==
          fs::perms::none);
  }
  CHECK(names_in(folder.path()) == Texts{"backups", "db", "restored"});
}

TEST_CASE_METHOD(Shelved, "a backup of a busy store is one point between two commits") {
  const std::jthread writer([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && store.position() < 30'000) {
      Commit commit;
      commit.append("x", Expect::any, event_with(std::string(500, 'x')));
      commit.append("y", Expect::any, event_with("y"));
      commit.put("notes", "last", std::to_string(store.position().value + 2));
      store.commit(commit, Durability::buffered).value();
    }
  });
  for (int round = 1; round <= 4; ++round) {
    const Position acknowledged = store.wait_for(round * 2000, patiently()).value();
    const BackupInfo backup = back_up(store, backups).value();
    const Store copy = restored();
    CHECK(backup.position >= acknowledged);
    CHECK(copy.position() == backup.position);
    CHECK(copy.get("notes", "last").value() == std::to_string(backup.position.value));
  }
}

TEST_CASE_METHOD(Shelved, "a backup outlives the files that a merge deletes meanwhile") {
  for (int file = 0; file < 3; ++file) {
    fill(store, 100);
    flush(store);
  }
  bool has_merged = false;
  back_up(store, backups,
          {.progress =
               [&](std::string_view, double) {
                 if (!std::exchange(has_merged, true)) store.compact().value();
                 return true;
               }})
      .value();
  CHECK(contents(restored()) == contents(store));
}

TEST_CASE_METHOD(Shelved, "closing the store ends a backup") {
  fill(store, 500);
  std::jthread closer;
  const auto close_meanwhile = [&](std::string_view, double) {
    if (!closer.joinable()) closer = std::jthread([&] { store.close().value(); });
    wait_until([&] { return !store.sync(); });
    return true;
  };
  CHECK(code_of(back_up(store, backups, {.progress = close_meanwhile})) == ErrorCode::closed);
  CHECK(list_backups(backups)->empty());
}

TEST_CASE_METHOD(Shelved, "backup and restore refuse places that are not theirs") {
  fill(store, 5);
  fs::create_directory(folder / "photos");
  write_file(folder / "photos/cat.jpg", "cat");
  fs::create_directory_symlink(path, folder / "link");
  CHECK_THAT(message_of(back_up(store, folder / "photos")), Contains("not empty"));
  CHECK_THAT(message_of(back_up(store, folder / "photos/cat.jpg")), Contains("is a file"));
  CHECK_THAT(message_of(back_up(store, folder / "link/backups")), Contains("inside the store"));
  CHECK(code_of(back_up(store.for_tenant("t").value(), backups)) == ErrorCode::bad_input);
  CHECK(code_of(back_up(open_at(path, {.mode = OpenMode::read_only}), backups)) ==
        ErrorCode::read_only);
  CHECK(code_of(restore(folder / "photos", target)) == ErrorCode::not_found);

  back_up(store, backups).value();
  CHECK_THAT(message_of(back_up(open_at(folder / "other"), backups)),
             Contains("backups of the store"));
  CHECK_THAT(message_of(back_up(restored(), backups)), Contains("backups of epoch 1"));
  CHECK_THAT(message_of(restore(backups, path)), Contains("holds a store"));
  CHECK_THAT(message_of(restore(backups, folder / "photos")), Contains("not an empty folder"));
  CHECK_THAT(message_of(restore(backups, backups + "/db")), Contains("inside"));
  CHECK(code_of(restore(backups, folder / "new", {.backup = 2})) == ErrorCode::not_found);
  CHECK(names_in(folder / "photos") == Texts{"cat.jpg"});
  CHECK(list_backups(backups)->size() == 1);

  back_up(store, backups,
          {.progress =
               [&](std::string_view, double) {
                 CHECK(code_of(back_up(store, folder / "second")) == ErrorCode::in_use);
                 CHECK(code_of(prune_backups(backups, 1)) == ErrorCode::in_use);
                 return true;
               }})
      .value();
}

TEST_CASE_METHOD(Shelved, "damage to any file of a backup is named, and restores nothing") {
  fill(store, 200);
  back_up(store, backups).value();
  for (const auto& [name, bytes] : files_in(backups)) {
    if (bytes.empty()) continue;
    const std::string file = backups + '/' + name;
    flip(file, bytes.size() / 2);
    CHECK_THAT(check_backups(backups)->at(0).damage, Contains(name));
    const auto refused = restore(backups, target);
    CHECK(code_of(refused) == ErrorCode::damaged);
    CHECK_THAT(message_of(refused), Contains(name));
    CHECK(names_in(folder.path()) == Texts{"backups", "db"});
    write_file(file, bytes);
  }
  flip(largest_file(backups), 100);
  back_up(store, backups, {.recheck = true}).value();
  for (const BackupInfo& backup : check_backups(backups).value()) CHECK(backup.damage.empty());
}

TEST_CASE_METHOD(Shelved, "a file that the disk cannot read costs only the backups that have it") {
  for (int round = 0; round < 2; ++round) {
    fill(store, 100);
    back_up(store, backups).value();
  }
  {
    const BadSector bad(backups + "/000001.backup");
    CHECK_THAT(list_backups(backups).value().at(0).damage, Contains("cannot read"));
    CHECK(contents(restored()) == contents(store));
    CHECK(prune_backups(backups, 1).value().backups == 1);
  }
  const std::string file = largest_file(backups);
  const BadSector bad(file);
  CHECK_THAT(check_backups(backups).value().at(0).damage, Contains(file));
  back_up(store, backups, {.recheck = true}).value();
  CHECK(check_backups(backups).value().at(0).damage.empty());
}

TEST_CASE_METHOD(Shelved, "a backup does not copy the store's damage") {
  fill(store, 200);
  flush(store);
  const std::string kind = GENERATE(".sst", "MANIFEST");
  std::string file;
  for (const std::string& name : names_in(path)) {
    if (name.find(kind) != std::string::npos) file = path + '/' + name;
  }
  flip(file, 20);
  const auto refused = back_up(store, backups);
  CHECK(code_of(refused) == ErrorCode::damaged);
  CHECK_THAT(message_of(refused), Contains(file));
  CHECK(list_backups(backups)->empty());
}

TEST_CASE_METHOD(Shelved,
                 "a backup that cannot write, or is given up, leaves the folder as it was") {
  fill(store, 5);
  back_up(store, backups).value();
  const auto before = files_in(backups);
  fill(store, 500);
  flush(store);
  CHECK_FALSE(back_up(store, backups,
                      {.progress = [](std::string_view, double done) { return done < 0.5; }}));
  CHECK(files_in(backups) == before);

  std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit little{100'000, usual.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &little);
  const auto failed = back_up(store, backups);
  ::setrlimit(RLIMIT_FSIZE, &usual);
  CHECK_THAT(message_of(failed), Contains("cannot write"));
  CHECK(files_in(backups) == before);
  CHECK(back_up(store, backups)->number == 2);
}

TEST_CASE("child: dies halfway", "[.]") {
  std::string work;
  std::string folder;
  std::cin >> work >> folder;
  const auto die = [](std::string_view, double done) {
    return done < 0.5 || std::raise(SIGKILL) == 0;
  };
  if (work == "backup")
    back_up(open_at(folder + "/db"), folder + "/backups", {.progress = die}).value();
  restore(folder + "/backups", folder + "/restored", {.progress = die}).value();
}

TEST_CASE_METHOD(Shelved, "a killed backup or restore leaves nothing half done") {
  const auto kill_during = [&](const std::string& work) {
    return Process({program("test-backup"), "child: dies halfway"}, work + ' ' + folder.path())
        .wait()
        .status;
  };
  fill(store, 500);
  const Texts all = contents(store);
  store.close().value();
  REQUIRE(kill_during("backup") == 128 + SIGKILL);
  CHECK(list_backups(backups)->empty());
  CHECK(back_up(open_at(path), backups)->number == 1);
  REQUIRE(kill_during("restore") == 128 + SIGKILL);
  CHECK_FALSE(fs::exists(target));
  CHECK(contents(restored()) == all);
  CHECK(names_in(folder.path()) == Texts{"backups", "db", "restored"});
}

TEST_CASE_METHOD(Shelved, "pruning keeps the newest backups whole, and frees the rest") {
  for (int round = 0; round < 3; ++round) {
    fill(store, 100);
    store.compact().value();
    back_up(store, backups).value();
  }
  CHECK(code_of(prune_backups(backups, 0)) == ErrorCode::bad_input);
  flip(backups + "/000003.backup", 20);
  CHECK(code_of(prune_backups(backups, 1)) == ErrorCode::damaged);
  CHECK_THAT(message_of(restore(backups, target, {.backup = 1})), Contains("erased"));
  flip(backups + "/000003.backup", 20);

  const Pruned pruned = prune_backups(backups, 1).value();
  CHECK(pruned.backups == 2);
  std::uint64_t left = 0;
  for (const auto& [name, bytes] : files_in(backups + "/files")) left += bytes.size();
  CHECK(left == list_backups(backups)->at(0).bytes);
  CHECK(contents(restored()) == contents(store));
  CHECK(back_up(store, backups)->number == 4);
}

TEST_CASE_METHOD(Cli, "the commands back up, check, restore and repair") {
  const std::string backups = folder / "backups";
  const std::string copy = folder / "copy";
  for (const char* data : {"1", "2", "3"}) output_of({"append", db, "s", "T", data});
  CHECK_THAT(output_of({"backup", db, backups}), Contains("Backup 1 reaches position 3"));
  {
    const Store service = Store::open(db).value();
    CHECK(json_of({"backup", db, backups, "--keep", "1"}).at(1)["pruned"] == 1);
  }
  CHECK(json_of({"backups", "list", backups}).at(0)["backup"] == 2);
  CHECK_THAT(output_of({"backups", "check", backups}), Contains("sound"));
  CHECK(run({"restore", backups, db}).status == 2);
  CHECK(run({"restore", backups, copy, "--until-position", "4"}).status == 2);
  CHECK(json_of({"restore", backups, copy, "--until-position", "2"}).at(0)["position"] == 2);
  CHECK(json_of({"read", copy}).size() == 2);

  CHECK(json_of({"repair", db}).at(0)["outcome"] == "sound");
  fs::remove(db + "/CURRENT");
  CHECK(run({"verify", db}).status == 1);
  CHECK(json_of({"repair", db}).at(0)["original"] == db + ".damaged");
  CHECK(json_of({"read", db}).size() == 3);
  CHECK(run({"repair", backups}).status == 2);
  flip(largest_file(backups), 10);
  CHECK(run({"backups", "check", backups}).status == 1);
}

}  // namespace
}  // namespace stela::testing
