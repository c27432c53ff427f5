#include <algorithm>
#include <atomic>
#include <map>
#include <random>
#include <set>
#include <thread>

#include <stela/removal/removal.hpp>

#include "support/stores.hpp"

using namespace stela;
using namespace stela::testing;

namespace {

struct Kept {
  std::uint64_t position;
  std::string stream;
  std::uint64_t version;
  std::string type;
  std::string tag;

  friend bool operator==(const Kept&, const Kept&) = default;
};

/// Appends, erases and truncates at random, in a store and in a list.
class History {
 public:
  explicit History(std::uint64_t seed) : random_(seed) {}

  void step() {
    const std::uint64_t choice = below(12);
    if (choice < 6) return append();
    if (choice < 8) return truncate_stream();
    if (choice == 8) return truncate_by_time();
    if (choice == 9) return erase_tag();
    if (choice == 10) return store_.compact().value();
    store_.close().value();
    store_ = open();
  }

  void check() {
    REQUIRE(store_.verify().value().events == events_.size());
    for (int read = 0; read < 12; ++read) check_read();
    const std::string stream = pick("s", 5);
    REQUIRE(store_.version(stream).value() == versions_[stream]);
    std::vector<Kept> expected = those([&](const Kept& event) { return event.stream == stream; });
    REQUIRE(kept(events_in(store_, stream, {.skip_removed = true})) == expected);
    std::ranges::reverse(expected);
    REQUIRE(kept(events_in(store_, stream,
                           {.direction = Direction::backward, .skip_removed = true})) == expected);
  }

 private:
  Store open() {
    return open_store(folder_, {.durability = Durability::buffered,
                                .memory_budget = small_budget,
                                .clock = [this] { return seconds_after_epoch(now_); }});
  }
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  std::string pick(const char* kind, int count) { return kind + std::to_string(below(count)); }

  std::vector<Kept> those(const std::function<bool(const Kept&)>& wanted) const {
    std::vector<Kept> events;
    std::ranges::copy_if(events_, std::back_inserter(events), wanted);
    return events;
  }

  static std::vector<Kept> kept(const std::vector<RecordedEvent>& stored) {
    std::vector<Kept> events;
    events.reserve(stored.size());
    for (const EventView& event : stored) {
      events.push_back({event.position.value, std::string(event.stream), event.version.value,
                        std::string(event.type),
                        std::string(event.tags.empty() ? "" : event.tags[0])});
    }
    return events;
  }

  void note(const std::string& stream, std::string type, std::string tag) {
    events_.push_back({++last_, stream, ++versions_[stream], std::move(type), std::move(tag)});
  }

  void append() {
    last_by_time_[++now_] = last_;
    for (std::uint64_t commits = 1 + below(40); commits > 0; --commits) {
      Commit commit;
      for (std::uint64_t appends = 1 + below(3); appends > 0; --appends) {
        const std::string stream = pick("s", 5);
        std::vector<Event> events(1 + below(8));
        for (Event& event : events) {
          event = {.type = pick("T", below(20) == 0 ? 50 : 2),
                   .data = std::string(below(600), 'x'),
                   .id = below(4) == 0 ? std::to_string(last_) : "",
                   .tags = {pick("t", 8)}};
          note(stream, event.type, event.tags[0]);
        }
        commit.append(stream, Expect::any, events, {.principal = pick("p", 2)});
      }
      store_.commit(commit).value();
    }
  }

  void truncate_stream() {
    const std::string stream = pick("s", 5);
    if (versions_[stream] == 0) return;
    const std::uint64_t before = below(versions_[stream] + 3);
    const auto removed = std::erase_if(events_, [&](const Kept& event) {
      return event.stream == stream && event.version < before;
    });
    REQUIRE(truncate(store_, {.stream = stream, .before_version = before})->events == removed);
  }

  void truncate_by_time() {
    const auto time = static_cast<std::int64_t>(below(now_ + 2));
    const std::uint64_t last = time > now_ ? last_ : last_by_time_[time];
    const auto removed =
        std::erase_if(events_, [&](const Kept& event) { return event.position <= last; });
    REQUIRE(truncate(store_, {.all_streams = true, .committed_before = seconds_after_epoch(time)})
                ->events == removed);
  }

  void erase_tag() {
    const std::string tag = pick("t", 8);
    std::set<std::string> streams;
    for (Kept& event : events_) {
      if (event.tag != tag) continue;
      event.type = erased_type;
      event.tag.clear();
      streams.insert(event.stream);
    }
    for (const std::string& stream : streams) note(stream, std::string(erasure_type), "");
    REQUIRE(erase(store_, {.tag = tag})->streams == streams.size());
  }

  void check_read() {
    const std::uint64_t low = 1 + below(last_ + 1);
    const std::uint64_t high = low + below(below(2) == 0 ? 20 : 3000);
    const std::string type = below(2) == 0 ? "" : below(4) == 0 ? "stela.erased" : pick("T", 5);
    const std::string tag = below(3) == 0 ? pick("t", 8) : "";
    std::vector<Kept> expected = those([&](const Kept& event) {
      return event.position >= low && event.position <= high &&
             (type.empty() || event.type == type) && (tag.empty() || event.tag == tag);
    });
    ReadAll selection{.from = low, .to = high, .skip_removed = true};
    if (!type.empty()) selection.types = {type};
    if (!tag.empty()) selection.tags = {tag};
    if (below(2) == 0) selection.since = seconds_after_epoch(0);
    CAPTURE(low, high, type, tag);
    REQUIRE(kept(events_of(store_, selection)) == expected);
    if (low <= last_) {
      REQUIRE(store_.read_all(selection, [](const EventView&) {}).value() == std::min(high, last_));
    }
    std::swap(selection.from, selection.to);
    selection.direction = Direction::backward;
    std::ranges::reverse(expected);
    REQUIRE(kept(events_of(store_, selection)) == expected);
  }

  std::mt19937_64 random_;
  std::int64_t now_ = 0;
  TempFolder folder_;
  Store store_ = open();
  std::vector<Kept> events_;
  std::map<std::string, std::uint64_t> versions_;
  /// The last position before each time.
  std::map<std::int64_t, std::uint64_t> last_by_time_;
  std::uint64_t last_ = 0;
};

}  // namespace

TEST_CASE("after any erasures and truncations, every read agrees with a model") {
  const int seed = GENERATE(range(0, 3));
  History history(seed);
  for (int step = 0; step < 46; ++step) {
    CAPTURE(seed, step);
    history.step();
    history.check();
  }
}

TEST_CASE("appends, reads and checks go on beside erasures and truncations") {
  const TempFolder folder;
  const Store store =
      open_store(folder, {.durability = Durability::buffered, .memory_budget = small_budget});
  store.append("s0", Expect::any, event_with("1")).value();
  std::atomic<int> failures = 0;
  {
    const std::jthread writer([&](const std::stop_token& stop) {
      for (int index = 0; !stop.stop_requested(); ++index) {
        const Event event{.type = "T" + std::to_string(index % 300), .tags = {"t"}};
        failures += !store.append("s" + std::to_string(index % 4), Expect::any, event);
        if (index % 16 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    });
    const std::jthread reader([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        failures += !store.verify();
        failures += !store.read("s0", {.skip_removed = true}, [](const EventView&) {});
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      }
    });
    for (int round = 0; round < 4; ++round) {
      erase(store, {.tag = "t"}).value();
      truncate(store, {.prefixes = {"s0", "s2"}, .committed_before = Time::max()}).value();
    }
  }
  CHECK(failures == 0);
  CHECK(message_of(store.verify()).empty());
}
