#include "operations/schemas.hpp"

#include <algorithm>
#include <set>

#include <stela/schema/schema.hpp>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "schema/json.hpp"

namespace stela {
namespace {

using namespace schema;

const DeclaredEvent* find_event(const SchemaFile& file, const DeclaredEvent& like) {
  const auto found = std::ranges::find_if(file.events, [&](const DeclaredEvent& event) {
    return event.type == like.type && event.version == like.version;
  });
  return found == file.events.end() ? nullptr : &*found;
}

const DeclaredEvent* root_event(const SchemaFile& file) {
  const auto found = std::ranges::find(file.events, file.root_type, &DeclaredEvent::table);
  return found == file.events.end() ? nullptr : &*found;
}

Names names_in(const SchemaFile& file) { return {file.names.begin(), file.names.end()}; }

/// Of the events that are stored under the name of `like`.
const DeclaredEvent& lowest_version(const SchemaFile& file, const DeclaredEvent& like) {
  const DeclaredEvent* lowest = &like;
  for (const DeclaredEvent& event : file.events) {
    if (event.type == like.type && event.version < lowest->version) lowest = &event;
  }
  return *lowest;
}

/// Whether the comparison of the declared events leaves the root type out.
bool root_needs_comparing(const SchemaFile& before, const SchemaFile& after) {
  const DeclaredEvent* old_root = root_event(before);
  if (old_root == nullptr) return before.events.empty() || !before.root_type.empty();
  const DeclaredEvent* root = root_event(after);
  return !after.root_type.empty() && (root == nullptr || root->type != old_root->type);
}

/// The table that is to read what the old root type wrote.
Result<std::string> new_root(const SchemaFile& before, const SchemaFile& after) {
  const std::string& table = after.root_type.empty() ? before.root_type : after.root_type;
  if (!before.root_type.empty() && std::ranges::count(after.names, table) != 0) {
    const auto event = std::ranges::find(after.events, table, &DeclaredEvent::table);
    return event == after.events.end() ? table : lowest_version(after, *event).table;
  }
  return make_error(ErrorCode::bad_input,
                    "{} has no root_type, so it does not say which table the bytes are",
                    before.root_type.empty() ? before.path : after.path);
}

Change lost(const DeclaredEvent& event) {
  return {event.table,
          fmt::format("no table is stored as {} version {} any more; its upcaster needs one",
                      event.type, event.version),
          Harm::old_bytes};
}

Change gained(const DeclaredEvent& event) {
  return {event.table, fmt::format("added as {} version {}", event.type, event.version),
          Harm::old_code};
}

std::string versions_of(const std::vector<History>& histories) {
  std::string text;
  for (const History& history : histories) text += fmt::format(", {}", history.version);
  return (histories.size() == 1 ? "version" : "versions") + text.substr(1);
}

Result<History> choose_version(const std::vector<History>& histories, std::uint32_t version) {
  if (version == 0) return histories.back();
  const auto found = std::ranges::find(histories, version, &History::version);
  if (found != histories.end()) return *found;
  return make_error(ErrorCode::not_found, "{} has no schema for version {}, only for {}",
                    histories.front().type, version, versions_of(histories));
}

}  // namespace

Result<std::vector<Change>> compare_files(const SchemaFile& before, const SchemaFile& after) {
  const DeclaredTypes declared{names_in(before), names_in(after)};
  std::vector<Change> changes;
  std::set<std::pair<std::string, std::string>> seen;
  const auto add = [&](const std::string& old_table, const std::string& new_table) -> Result<void> {
    const Layout old_layout = STELA_TRY(before.layout_of(old_table));
    for (Change& change : compare(old_layout, STELA_TRY(after.layout_of(new_table)), declared)) {
      if (seen.emplace(change.place, change.what).second) changes.push_back(std::move(change));
    }
    return {};
  };
  for (const DeclaredEvent& event : before.events) {
    if (const DeclaredEvent* heir = find_event(after, event)) {
      STELA_TRY(add(event.table, heir->table));
    } else {
      changes.push_back(lost(event));
    }
  }
  if (root_needs_comparing(before, after)) {
    STELA_TRY(add(before.root_type, STELA_TRY(new_root(before, after))));
  }
  for (const DeclaredEvent& event : after.events) {
    if (!before.events.empty() && !find_event(before, event)) changes.push_back(gained(event));
  }
  return changes;
}

Result<std::vector<Registration>> registrations_in(const SchemaFile& file,
                                                   const SchemaChoice& choice) {
  std::vector<Registration> registrations;
  for (const DeclaredEvent& event : file.events) {
    if ((choice.type.empty() || choice.type == event.type) &&
        (choice.version == 0 || choice.version == event.version)) {
      registrations.push_back(
          {event.type, event.version, STELA_TRY(file.layout_of(event.table)), names_in(file)});
    }
  }
  if (!registrations.empty()) return registrations;
  const auto refuse = [&](std::string_view why) {
    return make_error(ErrorCode::bad_input, "{} {}", file.path, why);
  };
  if (const DeclaredEvent* root = root_event(file)) {
    return refuse(
        fmt::format("declares its root type as {} version {}", root->type, root->version));
  }
  if (file.root_type.empty()) {
    return refuse("has no root_type, and no table whose stored_as and version match");
  }
  if (choice.type.empty()) return refuse("does not name its event; give --type");
  STELA_TRY(check_name("type", choice.type));
  registrations.push_back({choice.type, std::max(choice.version, 1U),
                           STELA_TRY(file.layout_of(file.root_type)), names_in(file)});
  return registrations;
}

JsonObject json_of(const schema::History& history) {
  return JsonObject()
      .text("type", history.type)
      .number("version", history.version)
      .text("table", history.newest().root().name)
      .number("revisions", history.revisions.size())
      .number("current", history.current + 1);
}

Result<History> find_history(const Store& store, const SchemaChoice& choice) {
  const std::vector<History> histories = STELA_TRY(stored_histories(store, choice.type));
  if (!histories.empty()) return choose_version(histories, choice.version);
  return make_error(ErrorCode::not_found, "the store has no schema for the type {}", choice.type);
}

Result<Event> fit_to_schema(const Store& store, Event event) {
  const bool has_bytes = event.content_type == flatbuffers_content_type;
  if (!has_bytes && !event.content_type.empty()) return event;
  const std::vector<History> histories = STELA_TRY(stored_histories(store, event.type));
  if (histories.empty()) return event;
  // The highest may be one that a release reads, and that the one before it cannot.
  if (event.schema_version == 0 && histories.size() > 1) {
    return make_error(ErrorCode::bad_input, "{} has the {}; choose one with --schema-version",
                      event.type, versions_of(histories));
  }
  const History history = STELA_TRY(choose_version(histories, event.schema_version));
  const auto misfit = [&](const Error& error) {
    return make_error(ErrorCode::bad_input, "DATA is no {} version {}: {}", history.type,
                      history.version, error.message);
  };
  if (has_bytes) {
    const auto verified = verify(history.newest(), event.data);
    if (!verified) return misfit(verified.error());
  } else {
    auto bytes = from_json(history.newest(), event.data.empty() ? "{}" : event.data);
    if (!bytes) return misfit(bytes.error());
    event.data = std::move(*bytes);
  }
  event.content_type = flatbuffers_content_type;
  event.schema_version = history.version;
  return event;
}

}  // namespace stela
