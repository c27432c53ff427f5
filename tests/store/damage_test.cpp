#include <filesystem>
#include <thread>

#include <rocksdb/write_batch.h>

#include "base/bytes.hpp"
#include "store/engine.hpp"
#include "store/files/mark.hpp"
#include "store/format/checksum.hpp"
#include "support/stores.hpp"

namespace stela::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

void append_numbers(const Store& store, int first, int last) {
  for (int number = first; number <= last; ++number) {
    const std::string text = std::to_string(number);
    store
        .append("s", Expect::any,
                {{.type = "T", .data = "payload-" + text, .id = text, .tags = {"g"}}})
        .value();
  }
}

/// The files of a store that was killed: ten events in table files and ten in the log.
struct Killed {
  TempFolder folder;
  std::string mark_before_log;

  Killed() {
    const TempFolder live;
    append_numbers(open_store(live), 1, 10);
    const Store store = open_store(live);
    mark_before_log = read_file(live / "stela.mark");
    append_numbers(store, 11, 20);
    while (Mark::read(live.path())->synced.position < 20) std::this_thread::yield();
    for (const auto& entry : fs::directory_iterator(live.path())) {
      if (!entry.is_socket()) fs::copy(entry, folder.path());
    }
  }

  std::vector<std::string> files(std::string_view part_of_name) const {
    std::vector<std::string> paths;
    for (const auto& entry : fs::directory_iterator(folder.path())) {
      if (entry.path().filename().string().find(part_of_name) != std::string::npos) {
        paths.push_back(entry.path());
      }
    }
    std::ranges::sort(paths);
    return paths;
  }

  /// Why the store is refused, by readers and writers alike.
  std::string refusal() const {
    const auto check = [&](OpenMode mode) -> Result<Verified> {
      const auto store = Store::open(folder.path(), {.mode = mode});
      return store ? store->verify() : store.error();
    };
    const auto read = check(OpenMode::read_only);
    CHECK(code_of(read) == ErrorCode::damaged);
    CHECK(code_of(check(OpenMode::create)) == ErrorCode::damaged);
    return message_of(read);
  }
};

void flip_bit(const std::string& path, std::size_t offset) {
  std::string bytes = read_file(path);
  bytes.at(offset) ^= 1;
  write_file(path, bytes);
}

TEST_CASE_METHOD(Killed,
                 "loss of synced log is an error that names the file, and changes nothing") {
  const std::string log = files(".log").back();
  const std::string whole = read_file(log);
  const std::size_t middle = whole.find("payload-15");
  SECTION("flipped") { flip_bit(log, middle); }
  SECTION("flipped in the last commit") { flip_bit(log, whole.rfind("payload-20")); }
  SECTION("flipped in the header") { flip_bit(log, 9); }
  SECTION("truncated") { fs::resize_file(log, middle); }
  SECTION("zeroed") { write_file(log, std::string(whole.size(), 0)); }
  SECTION("deleted") { fs::remove(log); }
  CHECK_THAT(refusal(), Contains(log));

  write_file(log, whole);
  CHECK(open_store(folder).verify()->events == 20);
}

TEST_CASE_METHOD(Killed, "beyond the mark, the log is cut at the first bad write") {
  const std::string log = files(".log").back();
  write_file(folder / "stela.mark", mark_before_log);
  flip_bit(log, read_file(log).find("payload-13"));
  CHECK(open_store(folder).verify()->events == 12);
}

TEST_CASE_METHOD(Killed, "beyond the mark, a torn end of the manifest is passed over") {
  const std::string manifest = files("MANIFEST").back();
  const std::string whole = read_file(manifest);
  write_file(manifest, whole + whole.substr(0, 12) + std::string(600, 0));
  CHECK(open_store(folder, {.mode = OpenMode::read_only}).verify()->events == 20);
  CHECK(open_store(folder).verify()->events == 20);
}

TEST_CASE_METHOD(Killed, "damage to any other file is an error, never a shorter history") {
  SECTION("table flipped") { flip_bit(files(".sst").at(GENERATE(0, 1, 2, 3, 4)), 12); }
  SECTION("table deleted") { fs::remove(files(".sst").at(0)); }
  SECTION("mark flipped") { flip_bit(folder / "stela.mark", 17); }
  SECTION("mark emptied") { write_file(folder / "stela.mark", ""); }
  SECTION("mark deleted") { fs::remove(folder / "stela.mark"); }
  SECTION("CURRENT deleted") { fs::remove(folder / "CURRENT"); }
  SECTION("manifest truncated") {
    const std::string manifest = files("MANIFEST").at(0);
    fs::resize_file(manifest, fs::file_size(manifest) * GENERATE(0, 1, 2) / 4);
  }
  const std::size_t tables = files(".sst").size();
  CHECK_FALSE(refusal().empty());
  CHECK(files(".sst").size() >= tables);
}

TEST_CASE_METHOD(Killed, "a newer format is refused by name") {
  std::string mark = read_file(folder / "stela.mark");
  mark.resize(mark.size() - sizeof(std::uint64_t));
  save(&mark[8], std::uint32_t{2});
  put_fixed(mark, checksum(mark));
  write_file(folder / "stela.mark", mark);
  const auto refused = Store::open(folder.path());
  CHECK(code_of(refused) == ErrorCode::newer_format);
  CHECK_THAT(message_of(refused), Contains("format 2"));
}

TEST_CASE("verify and reads notice a lost or altered entry in each family") {
  const TempFolder folder;
  const Store store = open_store(folder);
  append_numbers(store, 1, 9);
  const auto change = [&](Family family, std::string_view key, std::optional<std::string> value) {
    const Database& database = *Engine::of(store).writer()->database();
    rocksdb::WriteBatch batch;
    if (value) {
      database.put(batch, family, key, *value);
    } else {
      database.erase(batch, family, key);
    }
    database.write(batch, Logging::synced_first).value();
    return message_of(store.verify());
  };
  const auto ignore = [](const EventView&) {};
  NumberedKey stream(StreamName{"", "s"}.prefix());

  SECTION("a version") {
    CHECK_THAT(change(Family::streams, stream.at(4), {}), Contains("version 4 of stream \"s\""));
    CHECK(code_of(store.read("s", ignore)) == ErrorCode::damaged);
    CHECK(code_of(store.read("s", {.direction = Direction::backward}, ignore)) ==
          ErrorCode::damaged);
  }
  SECTION("the last version") {
    CHECK_THAT(change(Family::streams, stream.at(9), {}), Contains("position 9"));
  }
  SECTION("a record's bytes") {
    CHECK_THAT(change(Family::streams, stream.at(4), std::string(60, 'x')), Contains("version 4"));
    CHECK(code_of(store.read("s", ignore)) == ErrorCode::damaged);
  }
  SECTION("a position") {
    CHECK_THAT(change(Family::outbox, NumberedKey().at(5), {}), Contains("position 5"));
    CHECK(code_of(store.read_all(ignore)) == ErrorCode::damaged);
  }
  SECTION("an id") {
    std::string key;
    put_id_key(key, "", "", "6");
    CHECK_THAT(change(Family::ids, key, {}), Contains("position 6"));
  }
  SECTION("a tag") {
    CHECK_THAT(change(Family::streams, NumberedKey(tag_prefix("g")).at(7), {}),
               Contains("position 7"));
  }
  SECTION("a type") {
    CHECK_THAT(change(Family::index, NumberedKey(type_prefix("T")).at(0), {}), Contains("indexes"));
  }
}

TEST_CASE("the loss of synced rows is damage too") {
  const TempFolder folder;
  append_numbers(open_store(folder), 1, 1);
  const Store store = open_store(folder);
  std::string manifest = read_file(folder / "CURRENT");
  manifest.pop_back();
  const auto size_before = fs::file_size(folder / manifest);
  store.commit(Commit().put("t", "k", "v")).value();
  store.close().value();
  fs::resize_file(folder / manifest, size_before);
  CHECK_THAT(message_of(Store::open(folder.path())), Contains(manifest + " is damaged"));
}

}  // namespace
}  // namespace stela::testing
