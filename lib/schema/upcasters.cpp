#include <algorithm>

#include <stela/schema/upcast.hpp>

#include "base/event_content.hpp"
#include "base/event_rules.hpp"
#include "schema/event_errors.hpp"

namespace stela {
namespace {

/// More than any history needs. They end upcasters that feed themselves.
constexpr std::size_t max_chain = 100;
constexpr std::size_t max_steps = 100'000;

/// A new version says the same about the same thing, unless its upcaster says otherwise.
void inherit(Event& event, const EventView& original) {
  if (event.subject.empty()) event.subject = original.subject;
  if (event.tags.empty()) event.tags.assign(original.tags.begin(), original.tags.end());
  if (!event.attributes.empty()) return;
  for (const auto& [name, value, kind] : original.attributes) {
    // These describe the old payload.
    if (name == "dataschema" || name == "schemaversion") continue;
    event.attributes.push_back({std::string(name), std::string(value), kind});
  }
}

Result<std::vector<Event>> successors(const Upcaster& upcaster, const EventView& event) {
  const auto call = [&]() -> Result<std::vector<Event>> {
    try {
      return upcaster(event).events;
    } catch (...) {
      return Error{ErrorCode::unreadable, current_exception_text()};
    }
  };
  std::vector<Event> events = STELA_TRY(call());
  for (Event& successor : events) {
    inherit(successor, event);
    STELA_TRY(check_event(successor));
  }
  if (events.size() > 1) derive_ids(events, event.id);
  return events;
}

}  // namespace

Upcasters& Upcasters::current(std::string_view type, std::uint32_t version) {
  return set(type, version, nullptr);
}

Upcasters& Upcasters::add(std::string_view type, std::uint32_t version, Upcaster upcaster) {
  if (!upcaster) {
    throw Exception(make_error(ErrorCode::bad_input, "the upcaster of {} is empty", type));
  }
  return set(type, version, std::move(upcaster));
}

Upcasters& Upcasters::set(std::string_view type, std::uint32_t version, Upcaster&& upcaster) {
  const bool is_current = !upcaster;
  const auto [entry, is_new] = types_[std::string(type)].try_emplace(version, std::move(upcaster));
  if (!is_new && (entry->second || !is_current)) {
    throw Exception(make_error(ErrorCode::bad_input, "{} version {} {} already", type, version,
                               entry->second ? "has an upcaster" : "is current"));
  }
  passing_.fill(any_version);
  for (const auto& [name, versions] : types_) {
    const auto last = std::find_if(versions.rbegin(), versions.rend(),
                                   [](const auto& known) { return !known.second; });
    const std::uint64_t passes = last == versions.rend() ? no_version : last->first;
    std::uint64_t& slot = passing_[slot_of(name)];
    slot = slot == any_version || slot == passes ? passes : no_version;
  }
  return *this;
}

bool Upcasters::is_listed_current(const EventView& event) const {
  const auto type = types_.find(event.type);
  if (type == types_.end()) return true;
  const auto version = type->second.find(event.schema_version);
  return version != type->second.end() && !version->second;
}

Result<std::vector<RecordedEvent>> Upcasters::upcast(const EventView& event) const {
  std::vector<RecordedEvent> events;
  std::size_t steps = 0;
  STELA_TRY(upcast(event, 0, steps, events));
  return events;
}

Result<void> Upcasters::upcast(const EventView& event, std::size_t depth, std::size_t& steps,
                               std::vector<RecordedEvent>& out) const {
  if (is_current(event)) {
    out.emplace_back(event);
    return {};
  }
  const Versions& versions = types_.find(event.type)->second;
  const auto link = versions.find(event.schema_version);
  if (link == versions.end()) return schema::wrong_version(event, versions.rbegin()->first);
  if (depth == max_chain || ++steps > max_steps) {
    return schema::unreadable(event, "its upcasters go round in a circle");
  }
  const auto events = successors(link->second, event);
  if (!events) {
    // A typed upcaster's own check of the bytes has named the event already.
    const Error& error = events.error();
    if (schema::is_about(error, event)) return error;
    return schema::unreadable(event, "its upcaster failed: " + error.message);
  }
  EventViewer viewer;
  for (const Event& successor : *events) {
    STELA_TRY(upcast(viewer.view(successor, event), depth + 1, steps, out));
  }
  return {};
}

bool Upcasters::visit_upcast(const EventView& event, Direction direction, EventVisitor visit,
                             std::optional<Error>& failure) const {
  auto events = upcast(event);
  if (!events) {
    failure = std::move(events).error();
    return false;
  }
  if (direction == Direction::backward) std::ranges::reverse(*events);
  return std::ranges::all_of(*events, visit);
}

std::vector<std::string> Upcasters::stored_types(std::vector<std::string> types) const {
  if (types.empty()) return types;
  for (const auto& [name, versions] : types_) {
    const auto has_upcaster = [](const auto& version) { return version.second != nullptr; };
    if (std::ranges::any_of(versions, has_upcaster) && std::ranges::count(types, name) == 0) {
      types.push_back(name);
    }
  }
  return types;
}

Query Upcasters::stored_query(Query query) const {
  for (QueryItem& item : query.items) item.types = stored_types(std::move(item.types));
  return query;
}

}  // namespace stela
