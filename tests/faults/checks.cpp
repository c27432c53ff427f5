#include "faults/checks.hpp"

#include <algorithm>
#include <thread>

#include <stela/relay/relay.hpp>

#include "faults/trials.hpp"
#include "faults/workload.hpp"
#include "removal/requests.hpp"
#include "support/patience.hpp"

namespace stela::testing {
namespace {

using Stage = Promise::Stage;

/// What a store shows, compared with what was planned as it is read.
class Findings {
 public:
  Findings(const History& history, const Promise& promise) : history_(history), promise_(promise) {
    for (std::size_t writer = 0; writer < writers; ++writer) {
      for (std::size_t side = 0; side < 2; ++side) plan_stream(writer, side);
    }
  }

  void add(const EventView& event) {
    if (event.position <= promise_.published && history_.published_ids.contains(event.position)) {
      require(event.id.str() == history_.published_ids.at(event.position),
              "another event was published at position {}", event.position.value);
    }
    const auto found = streams_.find(event.stream);
    if (found == streams_.end()) return;
    if (event.type == erasure_type) {
      ++notices_;
      return;
    }
    Stream& stream = found->second;
    require(event.version.value <= stream.planned.size(), "{} is too long", event.stream);
    const auto& [planned, position] = stream.planned[event.version.value - 1];
    if (stream.first == 0) stream.first = event.version.value;
    stream.last = event.version.value;
    const bool is_erased = event.type == erased_type && event.stream == stream_of(victim, 1);
    erased_ += is_erased ? 1 : 0;
    require((position == 0 || position == event.position) &&
                (planned->id.empty() || event.id == planned->id) &&
                (is_erased || (event.type == planned->type && event.data == planned->data &&
                               std::ranges::equal(event.tags, planned->tags))),
            "version {} of {} is not what was committed", event.version.value, event.stream);
  }

  void check_commits(const Store& store, std::size_t writer) const {
    const std::string owner = std::to_string(writer) + "/";
    std::map<std::string, std::string> rows;
    store.scan(table, {.prefix = owner}, [&](auto key, auto value) { rows.emplace(key, value); })
        .value();
    const std::array versions{streams_.at(stream_of(writer, 0)).last,
                              streams_.at(stream_of(writer, 1)).last};

    std::map<std::string, std::string> expected_rows;
    std::array<std::size_t, 2> expected_versions{};
    std::size_t count = 0;
    for (const PlannedCommit& commit : history_.commits[writer]) {
      if (versions == expected_versions && rows == expected_rows) break;
      for (std::size_t side = 0; side < 2; ++side) {
        expected_versions[side] += commit.events[side].size();
      }
      for (const auto& [key, value] : commit.rows) expected_rows[key] = value;
      std::erase_if(expected_rows, [](const auto& row) { return row.second.empty(); });
      ++count;
    }
    require(versions == expected_versions && rows == expected_rows,
            "writer {} has a partial commit or a gap", writer);
    require(count >= promise_.durable[writer], "writer {} has {} commits, and was promised {}",
            writer, count, promise_.durable[writer]);
  }

  void check_removals(bool has_recovered) const {
    const std::size_t first = streams_.at(stream_of(victim, 0)).first;
    const std::size_t cut = history_.truncated_before.value;
    require(first <= (promise_.truncation == Stage::not_begun ? 1 : cut) &&
                (promise_.truncation != Stage::done || first == cut),
            "the truncated stream starts at version {}", first);

    const bool is_untouched = erased_ == 0 && notices_ == 0;
    const bool is_complete = erased_ == streams_.at(stream_of(victim, 1)).last && notices_ == 1;
    const bool may_be_partial = promise_.erasure == Stage::begun && !has_recovered;
    require(may_be_partial || (is_untouched && promise_.erasure != Stage::done) ||
                (is_complete && promise_.erasure != Stage::not_begun),
            "{} events are erased, with {} notices", erased_, notices_);
  }

 private:
  struct Stream {
    /// By version, with the position if that is known.
    std::vector<std::pair<const Event*, Position>> planned;
    std::size_t first = 0;
    std::size_t last = 0;
  };

  void plan_stream(std::size_t writer, std::size_t side) {
    Stream& stream = streams_[stream_of(writer, side)];
    for (const PlannedCommit& commit : history_.commits[writer]) {
      std::size_t later = commit.events[1].size() + (side == 0 ? commit.events[0].size() : 0);
      for (const Event& event : commit.events[side]) {
        --later;
        stream.planned.emplace_back(&event, commit.position == 0 ? 0 : commit.position - later);
      }
    }
  }

  const History& history_;
  const Promise& promise_;
  std::map<std::string, Stream, std::less<>> streams_;
  std::size_t erased_ = 0;
  std::size_t notices_ = 0;
};

void check_contents(const Store& store, const History& history, const Promise& promise,
                    bool has_recovered) {
  const Position least = std::max(promise.durable_position, promise.published);
  require(store.position() >= least, "the store ends at {}, and {} was durable or published",
          store.position().value, least.value);
  Findings findings(history, promise);
  store.read_all([&](const EventView& event) { findings.add(event); }).value();
  for (std::size_t writer = 0; writer < writers; ++writer) findings.check_commits(store, writer);
  findings.check_removals(has_recovered);
  const auto relay = Outbox(store, std::string(relay_name)).status();
  if (relay || relay.error().code != ErrorCode::not_found) {
    require(relay->cursor <= promise.published, "the relay has passed events that it never sent");
  }
  store.verify().value();
}

}  // namespace

void check_recovery(const std::string& folder, const History& history, Promises& promises) {
  const Promise promise = promises.now();
  const OpenMode mode = promise.is_created ? OpenMode::existing : OpenMode::create;
  const Store store = Store::open(folder, small_store(mode)).value();
  const auto note_durable = [&] {
    const Position synced = store.sync().value();
    promises.change([&](Promise& later) { later.durable_position = synced; });
  };
  check_contents(store, history, promise, /*has_recovered=*/true);
  note_durable();
  store.append("after", Expect::any, {{.type = "Recovered"}}).value();
  note_durable();
  // With no time to spare it does not flush, nor wait for an erasure to stop.
  const bool must_wait = promise.erasure == Stage::begun;
  store.close(must_wait ? patiently() : std::chrono::steady_clock::now()).value();
}

void check_reader(const std::string& folder, const History& history, const Promise& promise) {
  const auto store = Store::open(folder, small_store(OpenMode::read_only));
  if (!promise.is_created && !store && store.error().code == ErrorCode::not_found) return;
  check_contents(*store, history, promise, /*has_recovered=*/false);
}

void check_erasure_finishes(const std::string& folder) {
  const Store store = Store::open(folder, small_store(OpenMode::existing)).value();
  while (!removal::Unfinished::of(store)->empty()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  bool is_erased = false;
  store
      .read(stream_of(victim, 1),
            [&](const EventView& event) { is_erased |= event.type == erased_type; })
      .value();
  store.close().value();
  if (is_erased) check_no_secret(read_image(folder));
}

void check_no_secret(const Image& image) {
  for (const auto& [name, bytes] : image) {
    require(bytes.find(secret) == std::string::npos, "{} still holds erased data", name);
  }
}

}  // namespace stela::testing
