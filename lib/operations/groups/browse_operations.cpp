#include <array>

#include <stela/relay/relay.hpp>

#include "operations/browse/event_page.hpp"
#include "operations/browse/search.hpp"
#include "operations/operation.hpp"
#include "operations/reports.hpp"
#include "operations/schemas.hpp"
#include "schema/schema_text.hpp"
#include "store/read/stream_pages.hpp"

// Looking through a store. Each call is bounded in size and time, and says how to go on.
namespace stela {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t max_page_items = 1000;
constexpr std::size_t max_payload_bytes = 1 << 20;

Result<std::uint32_t> page_size(const Arguments& arguments) {
  const std::uint32_t size = STELA_TRY(arguments.get("limit", argument::ordinal)).value_or(50);
  if (size <= max_page_items) return size;
  return make_error(ErrorCode::limit_exceeded, "limit: a page has at most {} items, not {}",
                    max_page_items, size);
}

Result<std::chrono::milliseconds> search_time(const Arguments& arguments) {
  const auto time = STELA_TRY(arguments.get("within", argument::duration)).value_or(100ms);
  if (time <= 5s) return time;
  return make_error(ErrorCode::limit_exceeded, "within: one call searches for at most 5s");
}

Result<void> streams(const Call& call) {
  const Arguments& given = call.arguments;
  const std::uint32_t size = STELA_TRY(page_size(given));
  const ListStreams selection{given.text("prefix").value_or(""), given.text("tenant")};
  const std::string from = given.text("from").value_or("");
  const std::string from_tenant = given.text("from_tenant").value_or(selection.tenant.value_or(""));
  std::vector<std::string> page;
  std::string next = "null";
  STELA_TRY(streams_from(call.store, {from_tenant, from}, selection, [&](const StreamView& stream) {
    if (page.size() == size) {
      next = JsonObject().text("from", stream.name).text("from_tenant", stream.tenant).str();
      return false;
    }
    page.push_back(to_json(stream));
    return true;
  }));
  call.report(JsonObject().raw("streams", json_list(page)).raw("next", next).str());
  return {};
}

Result<ReadRequest> query_in(const Arguments& given) {
  ReadRequest query;
  query.direction = given.flag("forward") ? Direction::forward : Direction::backward;
  query.skip_removed = true;
  query.limit = STELA_TRY(page_size(given));
  query.from = STELA_TRY(given.get("from", argument::number));
  query.since = STELA_TRY(given.get("since", argument::time_bound));
  query.until = STELA_TRY(given.get("until", argument::time_bound));
  query.types = STELA_TRY(given.all("type", argument::name));
  query.tags = STELA_TRY(given.all("tag", argument::name));
  query.stream = STELA_TRY(given.get("stream", argument::name));
  query.tenant = given.text("tenant");
  query.correlation = STELA_TRY(given.get("correlation", argument::name)).value_or("");
  query.id = STELA_TRY(given.get("id", argument::name)).value_or("");
  return query;
}

/// Only a scan finds an id in every tenant and source. Where that is long, the one that the index
/// has need not wait for it. Returns its position, or 0 if it is not among those from `next` on.
Result<Position> show_indexed(const Store& store, ReadRequest query, Position next,
                              EventPage& page) {
  const auto found = STELA_TRY(find_indexed(store, query.id, query));
  const bool is_forward = query.direction == Direction::forward;
  if (!found || (is_forward ? found->position < next : found->position > next)) return Position();
  query.from = query.to = found->position.value;
  STELA_TRY(read_events(store, query, page));
  return found->position;
}

Result<void> events(const Call& call) {
  const ReadRequest query = STELA_TRY(query_in(call.arguments));
  const Deadline deadline = Deadline::clock::now() + STELA_TRY(search_time(call.arguments));
  Position shown = STELA_TRY(call.arguments.get("shown", argument::number)).value_or(0);
  EventPage page(call.store);
  bool is_empty = true;
  const Searched searched =
      STELA_TRY(search_events(call.store, query, deadline, [&](const EventView& event) {
        if (event.position == shown) return true;
        is_empty = false;
        return page(event);
      }));
  if (searched.next && is_empty && shown == 0 && !query.id.empty() && !query.stream) {
    shown = STELA_TRY(show_indexed(call.store, query, *searched.next, page));
  }
  JsonObject rest = JsonObject().number("from", searched.next.value_or(0));
  if (shown != 0) rest.number("shown", shown.value);
  const std::string next = searched.next ? rest.str() : "null";
  call.report(JsonObject()
                  .raw("events", page.json())
                  .raw("next", next)
                  .number("remaining", searched.remaining)
                  .str());
  return {};
}

/// The position between a chain's two searches: the one up starts there.
Result<std::uint64_t> chain_anchor(const Call& call, const ReadRequest& query) {
  const auto near = STELA_TRY(call.arguments.get("near", argument::number));
  if (near > 0) return *near;
  const auto origin = STELA_TRY(find_indexed(call.store, query.correlation, query));
  return origin ? origin->position.value : call.store.position().value + 1;
}

// A chain's events are nearly always close together, so it is searched outward from one of them.
Result<void> chain(const Call& call) {
  const Arguments& given = call.arguments;
  STELA_TRY(given.required("correlation"));
  ReadRequest query = STELA_TRY(query_in(given));
  const auto time_each = STELA_TRY(search_time(given)) / 2;
  const std::uint64_t anchor = STELA_TRY(chain_anchor(call, query));
  EventPage page(call.store);
  const auto search = [&](Direction direction, const char* name,
                          std::uint64_t start) -> Result<Searched> {
    query.direction = direction;
    query.from = STELA_TRY(given.get(name, argument::number)).value_or(start);
    if (query.from == 0) return Searched{};
    return search_events(call.store, query, Deadline::clock::now() + time_each, page);
  };
  const Searched down = STELA_TRY(search(Direction::backward, "down", anchor - 1));
  page.reverse();
  const Searched up = STELA_TRY(search(Direction::forward, "up", anchor));
  const JsonObject next =
      JsonObject().number("down", down.next.value_or(0)).number("up", up.next.value_or(0));
  call.report(JsonObject()
                  .raw("events", page.json())
                  .raw("next", down.next || up.next ? next.str() : "null")
                  .number("remaining", down.remaining + up.remaining)
                  .str());
  return {};
}

/// How far each relay and subscription has come with one event.
Result<std::string> publications_of(const Store& store, Position position) {
  std::vector<std::string> publications;
  for (const std::string& name : STELA_TRY(Outbox::names(store))) {
    const Result<Publication> publication = Outbox(store, name).publication(position);
    const bool is_inbox = !publication && publication.error().code == ErrorCode::bad_input;
    if (is_inbox) continue;
    publications.push_back(
        JsonObject().text("name", name).raw("publication", to_json(STELA_TRY(publication))).str());
  }
  return json_list(publications);
}

Result<void> event(const Call& call) {
  STELA_TRY(call.arguments.required("position"));
  const Position position = *STELA_TRY(call.arguments.get("position", argument::number));
  schema::Catalog catalog(call.store);
  std::optional<JsonObject> found;
  STELA_TRY(call.store.read_all(
      {.from = position, .to = position, .skip_removed = true},
      [&](const EventView& stored) { found = describe(stored, catalog, max_payload_bytes); }));
  if (!found) return make_error(ErrorCode::not_found, "there is no event at position {}", position);
  call.report(found->raw("relays", STELA_TRY(publications_of(call.store, position))).str());
  return {};
}

Result<void> schemas(const Call& call) {
  const std::string type = call.arguments.text("type").value_or("");
  for (const schema::History& history : STELA_TRY(schema::stored_histories(call.store, type))) {
    if (!call.report(json_of(history).text("schema", to_fbs(history.newest())).str())) break;
  }
  return {};
}

using enum Operation::Needs;

constexpr std::array operations{
    Operation{"streams", reader, "prefix tenant from from_tenant limit", streams},
    Operation{"events", reader,
              "stream tenant id type tag since until correlation from forward limit within shown",
              events},
    Operation{"event", reader, "position", event},
    Operation{"chain", reader, "correlation tenant near down up limit within", chain},
    Operation{"schemas", reader, "type", schemas},
};

}  // namespace

Operations browse_operations() { return operations; }

}  // namespace stela
