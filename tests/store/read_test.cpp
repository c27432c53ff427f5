#include <algorithm>
#include <map>
#include <random>

#include "support/stores.hpp"

namespace stela::testing {
namespace {

/// A store and a plain list of what it should hold.
class History {
 public:
  struct Entry {
    std::uint64_t position;
    std::uint64_t version;
    std::string tenant;
    std::string stream;
    Event event;
  };

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  const std::vector<Entry>& entries() const { return entries_; }

  std::string any_tenant() { return below(4) == 0 ? "acme" : ""; }
  std::string any_stream() { return "s" + std::to_string(below(1 + below(30))); }
  std::string any_type() {
    return "T" + std::to_string(below(1500) == 0 ? 3 + below(2) : below(3));
  }
  std::string any_tag() { return "g" + std::to_string(below(1 + below(300))); }

  /// Mostly rising, with a few far out of order.
  Time time_near(std::uint64_t position) {
    const std::uint64_t second = below(2000) == 0 ? below(1000) : position / 10 + below(5);
    return seconds_after_epoch(static_cast<std::int64_t>(second));
  }

  void grow(const Store& store, std::size_t size) {
    while (entries_.size() < size) {
      const std::string tenant = any_tenant();
      const std::string stream = any_stream();
      std::vector<Event> events(below(60) == 0 ? 150 : 1 + below(3));
      for (Event& event : events) {
        event = {.type = any_type(),
                 .data = std::string(below(400), 'x'),
                 .time = time_near(entries_.size())};
        for (std::uint64_t tags = below(3); tags > 0; --tags) event.tags.push_back(any_tag());
        entries_.push_back(
            {entries_.size() + 1, ++versions_[{tenant, stream}], tenant, stream, event});
      }
      store.append(stream, Expect::any, events, {.context = {.tenant = tenant}}).value();
    }
  }

  template <class Place>
  Selection<Place> any_selection(std::uint64_t last) {
    Selection<Place> selection;
    if (below(2) == 0) selection.direction = Direction::backward;
    if (below(2) == 0) selection.from = below(last + 3);
    if (below(3) == 0) selection.to = below(last + 3);
    if (below(2) == 0) selection.limit = below(40);
    if (below(3) == 0) selection.since = time_near(below(entries_.size()));
    if (below(3) == 0) selection.until = time_near(below(entries_.size()));
    while (below(4) == 0) selection.types.push_back("T" + std::to_string(below(6)));
    while (below(5) == 0) selection.tags.push_back(any_tag());
    if (below(3) == 0) selection.tenant = any_tenant();
    return selection;
  }

  /// The positions that `selection` should give, in `stream` or in the whole store.
  template <class Place>
  std::vector<std::uint64_t> select(Selection<Place> selection,
                                    const std::string& stream = {}) const {
    if (!stream.empty() && !selection.tenant) selection.tenant = "";
    const bool forward = selection.direction == Direction::forward;
    if (!forward) std::swap(selection.from, selection.to);
    std::vector<std::uint64_t> positions;
    for (const Entry& entry : entries_) {
      const Place place = stream.empty() ? entry.position : entry.version;
      if ((stream.empty() || entry.stream == stream) && place >= selection.from.value_or(0) &&
          place <= selection.to.value_or(UINT64_MAX) && matches(entry, selection)) {
        positions.push_back(entry.position);
      }
    }
    if (!forward) std::ranges::reverse(positions);
    positions.resize(std::min(positions.size(), selection.limit));
    return positions;
  }

 private:
  static bool matches(const Entry& entry, const auto& selection) {
    const Event& event = entry.event;
    for (const std::string& tag : selection.tags) {
      if (std::ranges::count(event.tags, tag) == 0) return false;
    }
    return event.time >= selection.since.value_or(Time::min()) &&
           event.time < selection.until.value_or(Time::max()) &&
           (!selection.tenant || entry.tenant == selection.tenant) &&
           (selection.types.empty() || std::ranges::count(selection.types, event.type) > 0);
  }

  std::mt19937_64 random_{11};
  std::vector<Entry> entries_;
  std::map<std::pair<std::string, std::string>, std::uint64_t> versions_;
};

TEST_CASE("random selections give what a plain list of the events gives") {
  const TempFolder folder;
  History history;
  for (const std::size_t size : {700, 2047, 9000}) {
    const Store store =
        open_store(folder, {.durability = Durability::buffered, .memory_budget = small_budget});
    history.grow(store, size);
    for (int trial = 0; trial < 300; ++trial) {
      CAPTURE(size, trial);
      std::vector<std::uint64_t> positions;
      std::size_t wrong = 0;
      const auto collect = [&](const EventView& event) {
        const auto& entry = history.entries().at(event.position.value - 1);
        wrong += event.version != entry.version || event.data != entry.event.data ? 1 : 0;
        positions.push_back(event.position.value);
      };
      const auto all = history.any_selection<Position>(size);
      store.read_all(all, collect).value();
      REQUIRE(std::exchange(positions, {}) == history.select(all));

      const std::string stream = history.any_stream();
      const auto one = history.any_selection<Version>(size / 15);
      store.read(stream, one, collect).value();
      REQUIRE(positions == history.select(one, stream));
      REQUIRE(wrong == 0);
    }
    REQUIRE(store.verify());
  }
}

TEST_CASE("reads by time are exact across the levels of the time index") {
  const TempFolder folder;
  constexpr std::int64_t events = 140'000;
  for (std::int64_t written = 0; written < events;) {
    const Store store = open_store(folder, {.durability = Durability::buffered});
    std::vector<Event> batch(35'000, event_with(""));
    for (Event& event : batch) event.time = seconds_after_epoch(++written);
    batch[5].time = seconds_after_epoch(-1);
    store.append("s", Expect::any, batch).value();
  }
  const Store store = open_store(folder);
  CHECK(events_of(store, {.until = seconds_after_epoch(0)}).size() == 4);
  CHECK(events_of(store, {.direction = Direction::backward, .until = seconds_after_epoch(0)})
            .size() == 4);
  for (const std::int64_t since : {1023, 1024, 65'535, 65'536, 131'072, 139'999}) {
    CHECK(events_of(store, {.limit = 1, .since = seconds_after_epoch(since)}).at(0).position ==
          since);
  }
  CHECK(store.verify());
}

TEST_CASE("since is inclusive and until is exclusive") {
  const TempFolder folder;
  const Store store = open_store(folder);
  for (const int time : {10, 20, 20, 30}) {
    store.append("s", Expect::any, {{.type = "T", .time = seconds_after_epoch(time)}}).value();
  }
  CHECK(events_of(store, {.since = seconds_after_epoch(20)}).size() == 3);
  CHECK(events_of(store, {.until = seconds_after_epoch(20)}).size() == 1);
}

TEST_CASE("a read says how far it came, also past events that did not match") {
  const TempFolder folder;
  const Store store = open_store(folder);
  const auto ignore = [](const EventView&) {};
  CHECK(store.read_all(ignore).value() == 0);
  store.append("s", Expect::any, std::vector(5, event_with(""))).value();
  CHECK(store.read_all({.types = {"Other"}}, ignore).value() == 5);
  CHECK(store.read_all({.limit = 2}, ignore).value() == 2);
  CHECK(store.read_all({.from = 6}, ignore).value() == 5);
  CHECK(store.read_all([](const EventView& event) { return event.position < 3; }).value() == 3);
  CHECK(store.read("s", {.types = {"Other"}}, ignore).value() == 5);
  CHECK(store.read("none", ignore).value() == 0);
}

TEST_CASE("a visitor may append, and its read does not grow") {
  const TempFolder folder;
  const Store store = open_store(folder);
  store.append("s", Expect::any, {event_with("1"), event_with("2")}).value();
  const auto copy = [&](const EventView& event) {
    store.append("s", Expect::any, event_with(std::string(event.data))).value();
  };
  store.read("s", copy).value();
  store.read_all(copy).value();
  CHECK(store.position() == 8);
}

TEST_CASE("streams are listed in order, by tenant and prefix") {
  const TempFolder folder;
  const Store store = open_store(folder, {.durability = Durability::buffered});
  const auto add = [&](const char* tenant, const char* stream, int events) {
    for (; events > 0; --events) {
      store.append(stream, Expect::any, event_with(""), {.context = {.tenant = tenant}}).value();
    }
  };
  add("", "order-2", 100);
  add("acme", "order-1", 1);
  add("acme", "cart-1", 1);
  store.compact().value();
  add("", "order-10", 2);
  add("", "user-1", 1);
  add("", "order-2", 100);
  const auto list = [&](const ListStreams& selection) {
    Texts names;
    store
        .streams(selection,
                 [&](const StreamView& info) {
                   names.push_back(std::string(info.tenant) + '/' + std::string(info.name) + '@' +
                                   std::to_string(info.version.value));
                 })
        .value();
    return names;
  };
  CHECK(list({}) ==
        Texts{"/order-10@2", "/order-2@200", "/user-1@1", "acme/cart-1@1", "acme/order-1@1"});
  CHECK(list({.prefix = "order-"}) == Texts{"/order-10@2", "/order-2@200", "acme/order-1@1"});
  CHECK(list({.tenant = "acme"}) == Texts{"acme/cart-1@1", "acme/order-1@1"});
  CHECK(list({.prefix = std::string("user-1\0", 7)}).empty());
  CHECK(list({.prefix = "u", .tenant = ""}) == Texts{"/user-1@1"});
}

TEST_CASE("tables keep their rows apart and in key order") {
  const TempFolder folder;
  const Store store = open_store(folder);
  store
      .commit(
          Commit().put("t", "b2", "2").put("t", "b1", "1").put("t", "c", "3").put("t2", "b", "x"))
      .value();
  store.commit(Commit().put("t", "a", "0").put("t", "b3", "x").erase("t", "b3")).value();
  const auto rows = [&](KeyRange range) {
    std::string text;
    store
        .scan("t", range,
              [&](std::string_view key, std::string_view value) {
                text.append(key).append("=").append(value).append(" ");
              })
        .value();
    return text;
  };
  CHECK(rows({}) == "a=0 b1=1 b2=2 c=3 ");
  CHECK(rows({.prefix = "b"}) == "b1=1 b2=2 ");
  CHECK(rows({.from = "b2"}) == "b2=2 c=3 ");
}

TEST_CASE("every stream's version is found in a file whose filter has many parts") {
  constexpr std::uint64_t streams = 20'000;
  const TempFolder folder;
  const Store store = open_store(folder);
  Commit commit;
  for (std::uint64_t stream = 0; stream < streams; ++stream) {
    commit.append("s" + std::to_string(stream), Expect::no_stream,
                  event_with(std::string(99, 'x')));
  }
  store.commit(commit).value();
  store.compact().value();
  std::uint64_t found = 0;
  for (std::uint64_t stream = 0; stream < streams; ++stream) {
    found += store.version("s" + std::to_string(stream))->value;
  }
  CHECK(found == streams);
}

}  // namespace
}  // namespace stela::testing
