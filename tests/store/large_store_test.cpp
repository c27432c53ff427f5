#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "support/process.hpp"
#include "support/stores.hpp"

namespace stela::testing {
namespace {

/// Mostly small, with a few larger than anything that is read ahead.
std::string payload_at(Position position) {
  const std::size_t size = position.value % 20'011 == 0 ? 1'500'000 : 100 + position.value % 400;
  return std::to_string(position.value) + std::string(size, 'x');
}

struct LargeStore {
  static constexpr std::uint64_t events = 70'000;
  static constexpr std::uint64_t streams = 100;

  TempFolder folder;
  Store store = open_store(folder, {.durability = Durability::buffered, .memory_budget = 16 << 20});

  void fill() const {
    for (Position position = 1; position <= events; ++position) {
      store
          .append(std::to_string(position.value % streams), Expect::any,
                  event_with(payload_at(position)))
          .value();
    }
  }

  /// How many events the read gave, if they were the right ones.
  std::optional<std::uint64_t> count(const ReadAll& selection, Position stop_at = 0) const {
    const Position first = selection.from.value_or(1);
    Position expected = first;
    bool right = true;
    store
        .read_all(selection,
                  [&](const EventView& event) {
                    right =
                        right && event.position == expected && event.data == payload_at(expected);
                    ++expected;
                    return event.position != stop_at;
                  })
        .value();
    return right ? std::optional(expected.value - first.value) : std::nullopt;
  }

  std::uint64_t bytes() const {
    std::uint64_t total = 0;
    std::error_code merged_away;
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
      const std::uint64_t size = file.file_size(merged_away);
      if (file.path().extension() == ".sst" && !merged_away) total += size;
    }
    return total;
  }
};

TEST_CASE("a stream with a block for each event reads whole from its file") {
  constexpr std::uint64_t events = 600;
  const TempFolder folder;
  {
    const Store store = open_store(folder, {.durability = Durability::buffered});
    for (std::uint64_t version = 0; version < events; ++version) {
      store.append("long", version, event_with(std::string(20'000, 'x'))).value();
    }
    store.compact().value();
  }
  const Store reader = open_store(folder, {.mode = OpenMode::read_only});
  CHECK(reader.read("long", [](const EventView&) {}).value() == events);
}

TEST_CASE_METHOD(LargeStore, "long reads give each event once, wherever they start and stop") {
  fill();
  CHECK(count({}) == events);
  CHECK(count({.from = 1234, .to = 66'000}) == 66'000 - 1233);
  CHECK(count({.from = 77, .limit = 30'001}) == 30'001);
  CHECK(count({}, 45'678) == 45'678);
  const auto give_up = [](const EventView& event) {
    if (event.position == 40'000) throw std::runtime_error("enough");
  };
  CHECK_THROWS_WITH(store.read_all(give_up), "enough");
}

TEST_CASE_METHOD(LargeStore,
                 "readers beside a writer see whole streams, through flushes and merges") {
  std::atomic<int> wrong = 0;
  const auto read_streams = [&](const std::stop_token& stop) {
    for (std::uint64_t stream = 0; !stop.stop_requested(); stream = (stream + 7) % streams) {
      const std::uint64_t at_least = store.position().value / streams;
      const auto version = store.read(std::to_string(stream), [&](const EventView& event) {
        if (event.position.value % streams != stream) ++wrong;
      });
      if (!version || *version < at_least) ++wrong;
    }
  };
  {
    const std::jthread reader(read_streams);
    fill();
    const std::uint64_t before = bytes();
    store.compact().value();
    CHECK(bytes() < before);
  }
  CHECK(wrong == 0);
  CHECK(count({}) == events);
  CHECK(store.verify()->streams == streams);
}

TEST_CASE("the files of streams are merged once appends pause") {
  const TempFolder folder;
  const Store store = open_store(folder, {.durability = Durability::deferred});
  const auto stream_files = [&] {
    int files = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
      std::ifstream table(file.path());
      const std::string bytes(std::istreambuf_iterator<char>(table), {});
      files +=
          file.path().extension() == ".sst" && bytes.find("StelaStreamPrefix") != std::string::npos
              ? 1
              : 0;
    }
    return files;
  };
  for (int flush = 0; flush < 6; ++flush) {
    store.append("s", flush, event_with("x")).value();
    store.sync().value();
  }
  wait_until([&] { return stream_files() == 1; });
  CHECK(store.verify()->events == 6);
}

}  // namespace
}  // namespace stela::testing
