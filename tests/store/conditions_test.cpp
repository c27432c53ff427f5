#include <algorithm>
#include <future>
#include <random>

#include "support/stores.hpp"

using namespace stela;
using namespace stela::testing;

namespace {

Event tagged(std::string type, std::vector<std::string> tags) {
  return {.type = std::move(type), .tags = std::move(tags)};
}

/// Commits them all as one group if it can, and returns which succeeded.
std::vector<bool> commit_together(const Store& store, const std::vector<Commit>& commits) {
  std::vector<bool> outcomes;
  std::promise<void> all_done;
  for (const Commit& commit : commits) {
    store
        .commit_async(commit,
                      [&](const Result<Committed>& done) {
                        outcomes.push_back(done.has_value());
                        if (outcomes.size() == commits.size()) all_done.set_value();
                      })
        .value();
  }
  all_done.get_future().wait();
  return outcomes;
}

class RandomHistory {
 public:
  explicit RandomHistory(unsigned seed) : random_(seed) {}

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  /// Low numbers are far more common.
  std::vector<std::string> some(char kind, std::uint64_t most) {
    std::vector<std::string> names(below(most + 1));
    for (std::string& name : names) name = kind + std::to_string(below(1 + below(1 + below(12))));
    return names;
  }

  Event event() {
    Event made = tagged('T' + std::to_string(below(1 + below(8))), some('g', 3));
    made.data = std::string(below(10) == 0 ? 5000 : below(40), 'x');  // too large to copy, or not
    if (below(4) == 0) made.id = std::to_string(random_()) + std::to_string(random_());
    return made;
  }

  Query query() {
    Query made;
    made.items.resize(below(4));
    for (QueryItem& item : made.items) item = {some('T', 2), some('g', 2)};
    return made;
  }

 private:
  std::mt19937 random_;
};

/// The rule of the specification, apart from the store's code.
bool matches(const Query& query, const auto& event) {
  for (const auto& [types, tags] : query.items) {
    bool all = types.empty() || std::ranges::count(types, event.type) > 0;
    for (const std::string& tag : tags) all &= std::ranges::count(event.tags, tag) > 0;
    if (all) return true;
  }
  return query.items.empty();
}

Texts summaries(const std::vector<RecordedEvent>& events) {
  Texts lines;
  for (const EventView& event : events) {
    lines.push_back(std::to_string(event.position.value) + event.id.str() +
                    std::string(event.stream) + std::to_string(event.version.value) +
                    std::string(event.context.principal) + std::string(event.context.tenant) +
                    std::to_string(event.data.size()));
  }
  return lines;
}

}  // namespace

TEST_CASE("a query reads what a filter over all events would, in either direction") {
  const TempFolder folder;
  const Store store =
      open_store(folder, {.durability = Durability::buffered, .memory_budget = small_budget});
  RandomHistory random(1);
  for (int round = 0; round < 1000; ++round) {
    const Context context{.tenant = round % 5 == 0 ? "acme" : "",
                          .principal = round % 2 == 0 ? "ann" : ""};
    store
        .append("s" + std::to_string(random.below(9)), Expect::any,
                {random.event(), random.event(), random.event()}, {context})
        .value();
  }
  const auto all = events_of(store);
  for (int round = 0; round < 150; ++round) {
    const bool forward = round % 2 == 0;
    const ReadAll selection{.from = 1 + random.below(3000),
                            .direction = forward ? Direction::forward : Direction::backward,
                            .tags = round % 7 == 0 ? random.some('g', 1) : Texts(),
                            .query = random.query()};
    std::vector<RecordedEvent> expected;
    std::ranges::copy_if(all, std::back_inserter(expected), [&](const EventView& event) {
      return (forward ? event.position >= selection.from : event.position <= selection.from) &&
             matches(selection.query, event) && matches(Query{{.tags = selection.tags}}, event);
    });
    if (!forward) std::ranges::reverse(expected);
    REQUIRE(summaries(events_of(store, selection)) == summaries(expected));
  }
  CHECK(store.verify()->streams == 18);
  int streams = 0;
  store.streams([&](const StreamView&) { ++streams; }).value();
  CHECK(streams == 18);
}

TEST_CASE("an append's condition fails exactly if a match lies past its position") {
  const TempFolder folder;
  RandomHistory random(2);
  std::vector<Event> stored;
  for (int session = 0; session < 3; ++session) {
    const Store store = open_store(folder);
    std::vector<Commit> commits(400);
    std::vector<bool> expected;
    for (Commit& commit : commits) {
      const Query query = random.query();
      const std::uint64_t after =
          stored.size() - random.below(std::min<std::size_t>(stored.size(), 12) + 1);
      const Event event = random.event();
      commit.append("s", Expect::any, event).expect_no_match(query, after);
      expected.push_back(
          std::ranges::none_of(std::span(stored).subspan(after),
                               [&](const Event& later) { return matches(query, later); }));
      if (expected.back()) stored.push_back(event);
    }
    CHECK(commit_together(store, commits) == expected);
    CHECK(store.position() == stored.size());
  }
  CHECK(stored.size() > 200);
}

TEST_CASE("unrelated tags never conflict, however many there are") {
  const Store store = Store::in_memory({.durability = Durability::buffered}).value();
  std::vector<Event> crowd;
  crowd.reserve(100'000);
  for (int number = 0; number < 100'000; ++number)
    crowd.push_back(tagged("T", {std::to_string(number)}));
  store.append("crowd", 0, crowd).value();
  for (int number = 0; number < 100; ++number) {
    const std::string tag = "new:" + std::to_string(number);
    const Commit claim =
        Commit().append("s", Expect::any, tagged("T", {tag})).expect_no_match({{.tags = {tag}}});
    CHECK(store.commit(claim));
    CHECK(code_of(store.commit(claim)) == ErrorCode::conflict);
    CHECK(store.for_tenant("acme")->commit(claim));
  }
}

TEST_CASE("conditions on rows see the commits before them in the same group") {
  const Store store = Store::in_memory().value();
  std::vector<Commit> commits;
  std::vector<bool> expected;
  for (int round = 0; round < 100; ++round) {
    const std::string key = std::to_string(round);
    const std::vector<Commit::Row> rows{{key + "/a", "2"}};
    const std::string prefix = key + '/';
    commits.insert(
        commits.end(),
        {Commit().expect_row("t", key + "/a", std::nullopt).put("t", key + "/a", "1"),
         Commit().expect_row("t", key + "/a", std::nullopt).put("t", key + "/a", "lost"),
         Commit().expect_row("t", key + "/a", "1").put("t", key + "/a", "2"),
         Commit().expect_rows("t", {prefix}, rows, Commit::Rest::none).put("t", key + "/b", ""),
         Commit().expect_rows("t", {prefix}, rows, Commit::Rest::none),
         Commit().expect_rows("t", {prefix}, rows, Commit::Rest::any).erase("t", key + "/b"),
         Commit().expect_row("t", key + "/b", "")});
    expected.insert(expected.end(), {true, false, true, true, false, true, false});
  }
  CHECK(commit_together(store, commits) == expected);
}
