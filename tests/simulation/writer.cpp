#include "simulation/writer.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace stela::simulation {

Event Writer::some_event(bool has_id) {
  Dice& dice = world_.dice;
  const std::string number = std::to_string(++events_made_);
  Event event{.type = std::string(dice.one_in(5) ? "Noted" : order_type),
              .data = number + std::string(dice.one_in(10) ? 40 : 0, ' '),
              .id = has_id ? number : ""};
  if (dice.one_in(4)) event.tags = {dice.one_in(2) ? "red" : "blue"};
  return event;
}

Expect Writer::some_expectation(Version current) {
  switch (world_.dice.below(16)) {
    case 0: return Expect::no_stream;
    case 1: return Expect::exists;
    case 2: return current + 1;
    case 3: return std::max<Version>(current, 1) - 1;
    case 4:
    case 5: return Expect::any;
    default: return current;
  }
}

bool Writer::expect_row(Commit& commit, const std::string& tenant) {
  const auto row = world_.model.rows.find({tenant, "last"});
  const auto actual = row == world_.model.rows.end() ? std::nullopt : std::optional(row->second);
  auto expected = actual;
  if (world_.dice.one_in(4)) expected = world_.dice.one_in(2) ? std::optional("?") : std::nullopt;
  commit.expect_row({rows_table, tenant}, "last", expected);
  world_.note(expected == actual ? "commit: row as expected" : "commit: row changed");
  return expected == actual;
}

bool Writer::expect_no_match(Commit& commit, const std::string& tenant) {
  const std::vector<Fact>& facts = world_.model.facts;
  const std::size_t seen = world_.dice.below(facts.size() + 1);
  const bool by_tag = !world_.dice.one_in(3);
  const QueryItem item = by_tag ? QueryItem{.tags = {"red"}} : QueryItem{.types = {"Noted"}};
  commit.expect_no_match({item}, world_.model.origin + seen, tenant);
  const bool holds = std::ranges::none_of(std::span(facts).subspan(seen), [&](const Fact& fact) {
    return !fact.removed && fact.stream.tenant == tenant &&
           (by_tag ? fact.has_tag("red") : fact.event.type == "Noted");
  });
  world_.note(holds ? "commit: query unmatched" : "commit: query matched");
  return holds;
}

void Writer::commit() {
  Dice& dice = world_.dice;
  Model& model = world_.model;
  const bool has_ids = dice.one_in(3);
  const Index first = model.facts.size();
  Commit commit;
  std::vector<Version> versions;
  // The version of the first stream that is not as expected.
  std::optional<Version> surprise;
  for (std::size_t appends = dice.one_in(3) ? 2 + dice.below(3) : 1; appends > 0; --appends) {
    const Stream stream = world_.some_stream();
    const Version current = model.version_of(stream);
    const Expect expect = some_expectation(current);
    if (!surprise && (current < expect.lowest || current > expect.highest)) surprise = current;
    std::vector<Event> events(1 + dice.below(2));
    for (Event& event : events) model.add(stream, event = some_event(has_ids), world_.now().wall);
    commit.append(stream.name, expect, events, {.tenant = stream.tenant});
    versions.push_back(current + events.size());
  }
  const std::vector<Fact> added(model.facts.begin() + static_cast<long>(first), model.facts.end());
  model.facts.resize(first);

  const std::string& tenant = added.front().stream.tenant;
  bool conditions_hold = !dice.one_in(6) || expect_row(commit, tenant);
  conditions_hold &= !dice.one_in(6) || expect_no_match(commit, tenant);
  const bool writes_row = dice.one_in(4);
  if (writes_row) commit.put({rows_table, tenant}, "last", added.front().event.data);

  const auto done =
      world_.store().commit(commit, dice.one_in(2) ? Durability::durable : Durability::buffered);
  if (surprise || !conditions_hold) {
    world_.note(conditions_hold ? "commit: version conflict" : "commit: condition failed");
    world_.require(!done && done.error().code == ErrorCode::conflict, "a conflict was missed");
    world_.require(done || !conditions_hold || done.error().current_version == surprise,
                   "a conflict names the wrong version");
    world_.require(world_.store().position() == model.last(), "a refused commit left events");
    return;
  }
  model.facts.insert(model.facts.end(), added.begin(), added.end());
  if (writes_row) model.rows[{tenant, "last"}] = added.front().event.data;
  world_.note("commit: stored", model.facts.size() - 1);
  world_.require(
      done.value().position == model.last() && done->versions == versions && !done->repeated,
      "a commit has the wrong result");
  if (has_ids) repeatables_.push_back({std::move(commit), *done, first});
}

void Writer::repeat() {
  if (repeatables_.empty()) return;
  const auto& [commit, result, first] = repeatables_[world_.dice.below(repeatables_.size())];
  const auto facts = std::span(world_.model.facts)
                         .first(world_.model.index_of(result.position) + 1)
                         .subspan(first);
  // Retention forgets ids.
  if (std::ranges::any_of(facts, &Fact::removed)) return;

  if (const Fact& fact = facts.front(); !fact.is_erased() && world_.dice.one_in(3)) {
    world_.note("commit: id reused", first);
    const Event other{.type = "Other", .id = fact.event.id};
    const auto done = world_.store().append(fact.stream.name, Expect::any, other,
                                            {.context = {.tenant = fact.stream.tenant}});
    world_.require(!done && done.error().code == ErrorCode::id_reused, "an id was reused", first);
  } else {
    world_.note("commit: repeated", first);
    const auto done = world_.store().commit(commit);
    world_.require(done && done->repeated && done->position == result.position &&
                       done->versions == result.versions,
                   "a repeat did not get the first result", first);
  }
  world_.require(world_.store().position() == world_.model.last(), "a repeat left events", first);
}

void Writer::check_store() {
  check_reads();
  check_rows();
}

void Writer::check_reads() {
  const Model& model = world_.model;
  Position position;
  Time time = Time::min();
  std::ptrdiff_t count = 0;
  const auto check = [&](const EventView& event) {
    const Index index = model.index_of(event.position);
    world_.require(model.has(event), "a read gives what was not stored", index);
    world_.require(std::exchange(position, event.position) < event.position,
                   "a read is out of order", index);
    world_.require(std::exchange(time, event.commit_time) <= event.commit_time &&
                       event.commit_time >= model.facts.at(index).clock,
                   "a commit time is too early", index);
    ++count;
  };
  const std::ptrdiff_t present = std::ranges::count(model.facts, false, &Fact::removed);
  world_.store().read_all({.from = model.origin + 1, .skip_removed = true}, check).value();
  world_.require(std::exchange(count, 0) == present, "the log lacks an event");

  std::set<Stream> streams;
  for (const Fact& fact : model.facts) streams.insert(fact.stream);
  for (const Stream& stream : streams) {
    position = {};
    time = Time::min();
    const ReadStream all{.tenant = stream.tenant, .skip_removed = true};
    world_.require(world_.store().read(stream.name, all, check).value() == model.version_of(stream),
                   "a stream has the wrong version");
  }
  world_.require(count == present, "a stream lacks an event");
}

void Writer::check_rows() {
  decltype(Model::rows) rows;
  for (const std::string& tenant : world_.tenants) {
    const auto add = [&](std::string_view key, std::string_view value) {
      rows[{tenant, std::string(key)}] = value;
    };
    world_.store().scan({rows_table, tenant}, {}, add).value();
  }
  world_.require(rows == world_.model.rows, "the rows disagree with the events");
}

}  // namespace stela::simulation
