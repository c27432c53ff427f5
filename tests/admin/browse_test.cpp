#include <algorithm>

#include <stela/removal/removal.hpp>

#include "admin/fixture.hpp"

using namespace stela;
using namespace stela::testing;

namespace {

Positions positions_of(const Json& page) {
  Positions positions;
  for (const Json& entry : page.at("events")) {
    positions.emplace_back(std::stoull(entry["event"]["position"].get<std::string>()));
  }
  return positions;
}

/// Follows `next` to the end, in the smallest slices.
Positions search(const Client& client, const std::string& target, int* calls = nullptr) {
  Positions all;
  for (std::string rest;;) {
    const Json page = client.get(fmt::format("{}&within=0s{}", target, rest));
    std::ranges::copy(positions_of(page), std::back_inserter(all));
    if (calls != nullptr) ++*calls;
    if (page["next"].is_null()) return all;
    rest.clear();
    for (const auto& [name, value] : page["next"].items()) rest += '&' + name + '=' + value.dump();
  }
}

void add_noise(const Store& store, std::size_t events) {
  store.append("noise", Expect::any, std::vector(events, Event{.type = "Noise"})).value();
}

}  // namespace

TEST_CASE_METHOD(Served, "searches find what a plain read finds, in any size of page") {
  for (int round = 0; round < 12; ++round) {
    add(round % 2 == 0 ? "even" : "odd",
        {.type = round % 3 == 0 ? "Rare" : "Common", .time = seconds_after_epoch(round)},
        {.tenant = round == 7 ? "acme" : "", .correlation_id = round % 4 == 0 ? "r 1" : "other"});
    add_noise(store, 1023 + round % 2);
  }
  using Matches = std::function<bool(const EventView&)>;
  const std::vector<std::pair<std::string, Matches>> searches{
      {"type=Rare", [](auto& event) { return event.type == "Rare"; }},
      {"type=Rare&type=Common", [](auto& event) { return event.type != "Noise"; }},
      {"stream=even", [](auto& event) { return event.stream == "even"; }},
      {"tenant=acme", [](auto& event) { return event.context.tenant == "acme"; }},
      {"stream=odd&tenant=acme", [](auto& event) { return event.context.tenant == "acme"; }},
      {"correlation=r+1", [](auto& event) { return event.context.correlation_id == "r 1"; }},
      {"correlation=r%201&stream=even&type=Common",
       [](auto& event) { return event.context.correlation_id == "r 1" && event.type == "Common"; }},
      {"since=1970-01-01T00:00:03Z&until=1970-01-01T00:00:09Z",
       [](auto& event) {
         return event.time >= seconds_after_epoch(3) && event.time < seconds_after_epoch(9);
       }},
  };
  const auto events = events_of(store);
  for (const auto& [query, matches] : searches) {
    Positions wanted;
    for (const EventView& event : events) {
      if (matches(event)) wanted.push_back(event.position);
    }
    REQUIRE_FALSE(wanted.empty());
    for (const char* limit : {"1", "2", "50"}) {
      CAPTURE(query, limit);
      const std::string target = fmt::format("events?{}&limit={}", query, limit);
      CHECK(search(*this, target + "&forward=true") == wanted);
      CHECK(search(*this, target) == Positions(wanted.rbegin(), wanted.rend()));
    }
  }

  Positions every = search(*this, "events?limit=1000");
  CHECK(every.size() == events.size());
  CHECK(std::ranges::adjacent_find(every, std::less_equal()) == every.end());
  int calls = 0;
  CHECK(search(*this, "events?correlation=absent", &calls).empty());
  CHECK(calls > 1);
}

TEST_CASE_METHOD(Served, "an id is found whatever its tenant and source") {
  add("a", {.type = "T", .id = "own"});
  add("a", {.type = "T", .id = "foreign", .source = "urn:elsewhere"});
  add("a", {.type = "T"}, {.tenant = "acme"});
  add_noise(store, 5000);
  CHECK(positions_of(get("events?id=own&within=0s")) == Positions{1});
  CHECK(search(*this, "events?id=own") == Positions{1});
  CHECK(search(*this, "events?id=foreign") == Positions{2});
  CHECK(search(*this, "events?id=" + events_of(store)[2].id.str()) == Positions{3});
  CHECK(search(*this, "events?id=own&type=Other").empty());

  add("a", {.type = "T", .id = "own"}, {.tenant = "acme"});
  add("a", {.type = "T", .id = "own", .source = "urn:elsewhere"});
  CHECK(search(*this, "events?id=own") == Positions{5005, 5004, 1});
  CHECK(search(*this, "events?id=own&forward=true") == Positions{1, 5004, 5005});
  CHECK(search(*this, "events?id=own&tenant=acme") == Positions{5004});
}

TEST_CASE_METHOD(Served, "erased and truncated events fail no view, and show nothing of theirs") {
  add("old", {.type = "T", .id = "gone"});
  add("old", {.type = "T"});
  const std::string generated = events_of(store)[1].id.str();
  add("ann", {.type = "T", .data = R"("private")", .id = "hers"}, {.correlation_id = "gone"});
  add("old", {.type = "T"}, {.correlation_id = "gone"});
  add("b", {.type = "T", .id = "gone"}, {.tenant = "acme"});
  add_noise(store, 5000);
  const Relay relay = start_relay("billing");
  REQUIRE(truncate(store, {.stream = "old", .before_version = 3})->events == 2);
  REQUIRE(erase(store, {.streams = {"ann"}})->events == 1);

  CHECK(get("status")["removed"] == 2);
  CHECK(search(*this, "events?stream=old") == Positions{4});
  CHECK(search(*this, "events?id=gone") == Positions{5});
  CHECK(search(*this, "events?id=" + generated).empty());
  CHECK(search(*this, "chain?correlation=gone&tenant=") == Positions{4});
  CHECK(send("GET /api/event?position=1").status == 404);
  CHECK(get("event?position=3")["event"]["type"] == erased_type);
  for (const char* view :
       {"events?forward=true", "events?stream=ann", "event?position=3", "streams", "audit"}) {
    CHECK_THAT(get(view).dump(), !Catch::Contains("private"));
  }
}

TEST_CASE_METHOD(Served, "a chain has its first event and all that it caused") {
  add_noise(store, 9000);
  const Position first = add("order-1", {.type = "Placed"});
  const RecordedEvent origin = events_of(store, {.from = first}).at(0);
  Positions wanted{first};
  for (int step = 0; step < 3; ++step) {
    add_noise(store, 3000);
    const auto scope = ContextScope::caused_by(origin);
    wanted.push_back(add("stock-1", {.type = "Reserved"}));
  }
  const std::string id = origin.id.str();
  for (const std::string near : {"", "&near=1", "&near=12002", "&near=15000", "&near=99999"}) {
    CAPTURE(near);
    Positions found = search(*this, fmt::format("chain?limit=2&correlation={}{}", id, near));
    std::ranges::sort(found);
    CHECK(found == wanted);
  }
  // Nothing before an event with a generated id can name it, so that is not searched.
  CHECK(get("chain?within=0s&correlation=" + id)["next"]["down"] == 0);

  store.sync().value();
  const auto read = [&](Texts more) {
    more.insert(more.begin(), {"read", folder.path(), "--correlation", id});
    return each(json_of(more), "position");
  };
  CHECK(read({}) == Texts{"9001", "12002", "15003", "18004"});
  CHECK(read({"--backward", "--limit", "3"}) == Texts{"18004", "15003", "12002"});
  CHECK(read({"order-1"}) == Texts{"9001"});
}

TEST_CASE_METHOD(Served, "a chosen id may be a correlation id before its event exists") {
  add("a", {.type = "Asked"}, {.correlation_id = "request-1"});
  add("a", {.type = "Done", .id = "request-1"});
  CHECK(positions_of(get("chain?correlation=request-1")) == Positions{1, 2});
}

TEST_CASE_METHOD(Served, "streams are paged across tenants") {
  for (const char* tenant : {"", "acme"}) {
    for (const char* name : {"cart-1", "order-1", "order-2", "order-3", "user-1"}) {
      add(name, {.type = "T"}, {.tenant = tenant});
    }
  }
  const auto list = [&](const std::string& query) {
    Texts names;
    for (std::string rest;;) {
      const Json page = get(fmt::format("streams?limit=2&{}{}", query, rest));
      for (const Json& stream : page["streams"]) {
        names.push_back(stream.value("tenant", "") + '/' + stream.value("stream", ""));
      }
      if (page["next"].is_null()) return names;
      rest = fmt::format("&from={}&from_tenant={}", page["next"].value("from", ""),
                         page["next"].value("from_tenant", ""));
    }
  };
  CHECK(list("").size() == 10);
  CHECK(list("prefix=order-") ==
        Texts{"/order-1", "/order-2", "/order-3", "acme/order-1", "acme/order-2", "acme/order-3"});
  CHECK(list("prefix=o&tenant=acme") == Texts{"acme/order-1", "acme/order-2", "acme/order-3"});
}

TEST_CASE_METHOD(Served, "payloads are decoded, kept letter for letter, and cut in lists") {
  register_types(store, Account::Events::types).value();
  add("account-1", deposited(250));
  add("a", event_with(R"({"big": 12345678901234567890123})"));
  add("a", {.type = "Image", .data = "\xFF\x01", .content_type = "image/png"});
  std::string euros;
  for (int count = 0; count < 1000; ++count) euros += "€";
  add("a", {.type = "Long", .data = euros, .content_type = "text/plain"});
  Event unknown = deposited(1);
  unknown.type = "Unregistered";
  add("a", unknown);

  const Json events = get("events?forward=true")["events"];
  CHECK(events[0]["event"]["data"] == Json{{"cents", 250}});
  CHECK(events[1]["text"] == R"({"big": 12345678901234567890123})");
  CHECK(events[2]["event"]["data_base64"] == "/wE=");
  CHECK_FALSE(events[2].contains("text"));
  CHECK(events[3]["cut"] == true);
  CHECK(events[3]["text"] == euros.substr(0, 1023));
  CHECK_FALSE(events[3]["event"].contains("data"));
  CHECK_THAT(events[4]["undecoded"], Catch::Contains("no schema"));
  CHECK(get("event?position=4")["event"]["data"] == euros);
  CHECK(send("GET /api/event?position=6").status == 404);
  CHECK(send("GET /api/event?position=0").status == 404);
  CHECK_THAT(get("schemas?type=Withdrawn").at(0)["schema"], Catch::Contains("cents"));
}

TEST_CASE_METHOD(Served, "a page of events with large attributes ends early, and goes on") {
  for (int count = 0; count < 3; ++count) {
    add("a", {.type = "T", .attributes = {{"note", std::string(1 << 20, 'x')}}});
  }
  CHECK(get("events")["events"].size() == 2);
  CHECK(search(*this, "events?stream=a").size() == 3);
}
