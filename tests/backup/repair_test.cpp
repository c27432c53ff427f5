#include <future>
#include <thread>

#include <rocksdb/db.h>

#include <stela/relay/relay.hpp>
#include <stela/removal/removal.hpp>

#include "backup/fixture.hpp"
#include "store/files/mark.hpp"

namespace stela::testing {
namespace {

using Outcome = Repaired::Outcome;

/// The files of a store that was killed, with several table files in each family and a log.
struct Damaged {
  TempFolder folder;
  std::string path = folder / "db";
  std::string pristine = folder / "pristine";
  Texts expected;
  StoreInfo info;
  /// By family, the oldest first.
  std::map<std::string, Texts> tables;

  void make(const std::function<void(const Store&)>& prepare) {
    const TempFolder live;
    const Store store = open_store(live);
    Engine::of(store)
        .with_view([&](const View& view) -> Result<void> {
          rocksdb::DB& db = view.database.rocks();
          prepare(store);
          REQUIRE(db.PauseBackgroundWork().ok());
          std::vector<rocksdb::LiveFileMetaData> files;
          db.GetLiveFilesMetaData(&files);
          std::ranges::sort(files, {}, &rocksdb::LiveFileMetaData::file_number);
          for (const auto& file : files)
            tables[file.column_family_name].push_back(path + file.name);
          const Position last = store.sync().value();
          while (Mark::read(live.path())->synced.position < last) std::this_thread::yield();
          fs::create_directory(pristine);
          for (const auto& [name, bytes] : files_in(live.path()))
            write_file(pristine + '/' + name, bytes);
          return checked(db.ContinueBackgroundWork());
        })
        .value();
    expected = contents(store);
    info = store.info();
    reset();
  }

  static void usual(const Store& store) {
    for (int file = 0; file < 2; ++file) {
      fill(store, 300);
      store.commit(Commit().put("notes", "kept", std::to_string(file)).put("notes", "gone", "x"))
          .value();
      if (file == 1) store.commit(Commit().erase("notes", "gone")).value();
      flush(store);
    }
    fill(store, 20);
  }

  void reset() const {
    fs::remove_all(path);
    fs::remove_all(path + ".damaged");
    fs::copy(pristine, path);
    write_file(path + "/stela.lock", "");
  }

  std::string file_like(std::string_view part) const {
    std::string found;
    for (const std::string& name : names_in(path)) {
      if (name.find(part) != std::string::npos) found = path + '/' + name;
    }
    return found;
  }

  void check_repairs_fully() const {
    const auto damaged = files_in(path);
    const Repaired repaired = repair(path).value();
    INFO((repaired.losses.empty() ? "" : repaired.losses[0].text));
    REQUIRE(repaired.outcome == Outcome::repaired);
    CHECK_FALSE(repaired.damage.empty());
    CHECK((files_in(repaired.original) == damaged));
    const Store store = open_at(path);
    CHECK(store.verify());
    CHECK((contents(store) == expected));
    CHECK(store.info().epoch == 1);
    CHECK(store.info().streams == info.streams);
  }

  /// It is refused at first.
  Repaired repair_with_loss() const {
    const auto damaged = files_in(path);
    const Repaired refused = repair(path).value();
    REQUIRE(refused.outcome == Outcome::refused);
    CHECK((files_in(path) == damaged));
    CHECK(names_in(folder.path()) == Texts{"db", "pristine"});
    Repaired repaired = repair(path, {.accept_loss = true}).value();
    CHECK(repaired.losses.size() == refused.losses.size());
    CHECK(repaired.store.epoch == 2);
    CHECK(repaired.store.id == info.id);
    return repaired;
  }

  /// Each event is as it was, or is reported and has a placeholder. Returns how many are lost.
  std::uint64_t check_losses_are_exact(const Repaired& repaired) const {
    const auto is_reported = [&](Loss::Kind kind, const EventView& event, std::uint64_t number) {
      return std::ranges::any_of(repaired.losses, [&](const Loss& loss) {
        return loss.kind == kind && loss.first <= number && number <= loss.last &&
               (kind == Loss::Kind::positions || loss.stream == event.stream);
      });
    };
    const Store store = open_at(path);
    CHECK(store.verify());
    REQUIRE(store.position() == info.position);
    const Texts found = contents(store);
    std::uint64_t lost = 0;
    std::uint64_t wrong = 0;
    for (const EventView& event : events_of(store)) {
      const std::size_t index = event.position.value - 1;
      if (is_reported(Loss::Kind::positions, event, event.position.value)) {
        ++lost;
        wrong += event.type != skipped_type ||
                 (event.stream != "stela.lost-1" &&
                  !is_reported(Loss::Kind::versions, event, event.version.value));
      } else {
        wrong += found[index] != expected[index];
      }
    }
    CHECK(wrong == 0);
    return lost;
  }
};

std::string verify_message(const std::string& path) {
  const Result<Store> store = Store::open(path, {.mode = OpenMode::read_only});
  const Result<Verified> verified = store ? store->verify() : store.error();
  CHECK(code_of(verified) == ErrorCode::damaged);
  return message_of(verified);
}

TEST_CASE_METHOD(Damaged, "repair leaves a sound store alone, and one that is open") {
  make(usual);
  const auto before = files_in(path);
  CHECK(repair(path)->outcome == Outcome::sound);
  CHECK((files_in(path) == before));
  const Store store = open_at(path);
  CHECK(code_of(repair(path)) == ErrorCode::in_use);
  CHECK(code_of(repair(folder / "nowhere")) == ErrorCode::not_found);
}

TEST_CASE_METHOD(Damaged, "repair rebuilds a damaged or missing table file from the other copy") {
  make(usual);
  for (const char* family : {"streams", "outbox", "ids", "index"}) {
    for (const std::string harm : {"flip", "cut", "remove"}) {
      INFO(family << ' ' << harm);
      reset();
      const std::string file = harm == "cut" ? tables[family].back() : tables[family].front();
      if (harm == "flip") flip(file, 10);
      if (harm == "cut") fs::resize_file(file, 10);
      if (harm == "remove") fs::remove(file);
      CHECK_THAT(verify_message(path), Contains(fs::path(file).filename()));
      check_repairs_fully();
    }
  }
}

TEST_CASE_METHOD(Damaged, "repair does without the manifest, CURRENT or the mark") {
  make(usual);
  for (const char* name : {"MANIFEST", "CURRENT", "stela.mark"}) {
    for (const std::string harm : {"flip", "cut", "remove"}) {
      INFO(name << ' ' << harm);
      reset();
      const std::string file = file_like(name);
      if (harm == "flip") flip(file, fs::file_size(file) / 2);
      if (harm == "cut") fs::resize_file(file, fs::file_size(file) / 2);
      if (harm == "remove") fs::remove(file);
      CHECK_THAT(verify_message(path), Contains(name));
      check_repairs_fully();
    }
  }
}

TEST_CASE_METHOD(Damaged, "repair does without a file that the disk cannot read") {
  make(usual);
  const BadSector bad(file_like(GENERATE("MANIFEST", "stela.mark", ".sst")));
  const Repaired repaired = repair(path, {.accept_loss = true}).value();
  CHECK(repaired.outcome == Outcome::repaired);
  CHECK(open_at(path).verify()->events == info.position.value);
}

TEST_CASE_METHOD(Damaged, "repair without the mark does not quietly end the history earlier") {
  make([](const Store& store) {
    usual(store);
    flush(store);
  });
  fs::remove(path + "/stela.mark");
  SECTION("the manifest tells the end") {
    for (const char* family : {"outbox", "streams"}) fs::remove(tables[family].back());
    CHECK(check_losses_are_exact(repair_with_loss()) == 60);
  }
  SECTION("nothing tells the end") {
    fs::remove(file_like("MANIFEST"));
    for (const char* family : {"outbox", "streams"}) {
      fs::resize_file(tables[family].back(), fs::file_size(tables[family].back()) / 2);
    }
    CHECK_THAT(repair_with_loss().losses.at(0).text, Contains("any events after position"));
  }
}

TEST_CASE_METHOD(Damaged,
                 "repair finds rows without their index, and events in two damaged copies") {
  make([](const Store& store) {
    usual(store);
    store.compact().value();
  });
  flip(tables["default"][0], fs::file_size(tables["default"][0]) - 1);
  flip(tables["streams"][0], 10);
  flip(tables["outbox"][0], fs::file_size(tables["outbox"][0]) - 1);
  check_repairs_fully();
  reset();
  fs::remove(tables["outbox"][0]);  // the streams' blocks now need their dictionary
  check_repairs_fully();
}

TEST_CASE_METHOD(Damaged, "repair names each event of which both copies are lost") {
  make([](const Store& store) {
    usual(store);
    Relay::start(store, "out", std::make_shared<MemoryTransport>())->drain(patiently()).value();
  });
  fs::remove(tables["outbox"][0]);
  const bool is_whole_file = GENERATE(false, true);
  is_whole_file ? fs::resize_file(tables["streams"][0], 0) : flip(tables["streams"][0], 50'000);
  const std::uint64_t lost = check_losses_are_exact(repair_with_loss());
  CHECK(lost > 0);
  CHECK((is_whole_file ? lost == 900 : lost < 100));
}

TEST_CASE_METHOD(Damaged, "repair keeps the commits behind damage in the log") {
  make([](const Store& store) {
    usual(store);
    Relay::start(store, "out", std::make_shared<MemoryTransport>())->drain(patiently()).value();
    flush(store);
    fill(store, 20);
  });
  const std::string log = file_like(".log");
  const bool is_removed = GENERATE(false, true);
  is_removed ? void(fs::remove(log)) : flip(log, 9000);
  CHECK_THAT(verify_message(path), Contains(log));
  CHECK(check_losses_are_exact(repair_with_loss()) == (is_removed ? 60 : 3));
  CHECK(Outbox(open_at(path), "out").status()->cursor == 0);
}

TEST_CASE_METHOD(Damaged, "repair does not bring back a row whose deletion is lost") {
  make(usual);
  fs::remove(tables["default"].back());
  CHECK_THAT(verify_message(path), Contains(tables["default"].back()));
  reset();
  flip(tables["default"].back(), 10);
  const Repaired repaired = repair_with_loss();
  CHECK(repaired.losses.at(0).from == "notes//gone");
  CHECK(repaired.losses.at(0).to == "stela.written//notes");
  const Store store = open_at(path);
  CHECK(store.get("notes", "gone").value() == std::nullopt);
  CHECK(store.get("notes", "kept").value() == std::nullopt);
  CHECK(store.verify()->events == info.position.value);
}

TEST_CASE_METHOD(Damaged, "repair keeps the store's identity when its only row is damaged") {
  make([](const Store& store) {
    fill(store, 10);
    flush(store);
  });
  flip(tables["default"].at(0), 10);
  check_repairs_fully();
}

TEST_CASE_METHOD(Damaged, "repair does not trust an older row of the identity") {
  make(usual);
  flip(tables["default"].back(), 10);
  flip(path + "/stela.identity", 10);
  CHECK_THAT(repair_with_loss().losses.at(0).text, Contains("the epoch starts over"));
}

TEST_CASE_METHOD(Damaged, "repair counts projections as lost if they cannot be built in full") {
  const bool has_removals = GENERATE(false, true);
  make([&](const Store& store) {
    fill(store, 10);
    store.commit(Commit().put("stela.view.0000000000000001.totals", "k", "v")).value();
    if (has_removals) rewrite(store, Rewrite::Fate::removed, 3);
    flush(store);
    fill(store, 1);
  });
  fs::remove(file_like(".log"));
  CHECK(repair_with_loss().losses.back().text.starts_with("what every projection") == has_removals);
}

TEST_CASE_METHOD(Damaged, "repair repeats an erasure whose purge was cut short") {
  make([](const Store& store) {
    store.append("ann", Expect::any, event_with("a secret")).value();
    flush(store);
    std::stop_source stop;
    const auto stop_at_purge = [&](std::string_view stage, double) {
      if (stage == "rewriting files") stop.request_stop();
    };
    // This thread is within a read, where an erasure is refused.
    auto erased = std::async(std::launch::async, [&] {
      return erase(store, {.streams = {"ann"}},
                   {.progress = stop_at_purge, .stop = stop.get_token()});
    });
    REQUIRE(code_of(erased.get()) == ErrorCode::cancelled);
    flush(store);
  });
  for (const char* family : {"outbox", "streams"}) fs::remove(tables[family].back());
  std::ignore = repair_with_loss();
  CHECK(events_in(open_at(path), "ann").at(0).type == erased_type);
  for (const auto& [name, bytes] : files_in(path)) CHECK(bytes.find("secret") == std::string::npos);
}

TEST_CASE_METHOD(Damaged, "repair brings back nothing that was erased or removed") {
  make([](const Store& store) {
    fill(store, 600);
    flush(store);
    rewrite(store, Rewrite::Fate::removed, 301);
    rewrite(store, Rewrite::Fate::removed, 700, "b-");
    rewrite(store, Rewrite::Fate::erased, 1000, "a-3");
    flush(store);
  });
  for (const char* family : {"streams", "outbox"}) {
    for (const std::string& file : tables[family]) {
      INFO(family << ' ' << file);
      reset();
      fs::remove(file);
      check_repairs_fully();
    }
  }
}

TEST_CASE_METHOD(Damaged, "repair mends families that disagree, and can write elsewhere") {
  make([](const Store& store) {
    fill(store, 10);
    flush(store);
  });
  {
    const Store store = open_at(path);
    Engine::of(store)
        .with_view([](const View& view) {
          rocksdb::WriteBatch batch;
          view.database.put(batch, Family::ids, "stray", "\1");
          return view.database.write(batch, Logging::written);
        })
        .value();
  }
  const Repaired repaired = repair(path, {.into = folder / "new"}).value();
  CHECK_THAT(repaired.damage.at(0), Contains("position 1"));
  CHECK(contents(open_at(folder / "new")) == expected);
  check_repairs_fully();
}

}  // namespace
}  // namespace stela::testing
