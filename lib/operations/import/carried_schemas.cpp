#include "operations/import/carried_schemas.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "schema/json.hpp"
#include "schema/registry.hpp"

namespace stela {
namespace {

/// A tool on the way may have changed how `shown` is spelled.
bool says_the_same(const schema::Layout& layout, const std::string& bytes, std::string_view shown) {
  const auto rebuilt = [&](std::string_view json) { return schema::from_json(layout, json); };
  std::string json;
  if (!schema::to_json(layout, bytes, json)) return false;
  if (json == shown) return true;
  const auto ours = rebuilt(json);
  const auto theirs = rebuilt(shown);
  return ours && theirs && *ours == *theirs;
}

auto is_of(std::string_view type, std::uint32_t version) {
  return [=](const schema::History& history) {
    return history.version == version && history.type == type;
  };
}

}  // namespace

Result<void> CarriedSchemas::check(const IncomingEvent& incoming) {
  if (incoming.schemas.empty() && incoming.shown_data.empty()) return {};
  const Event& event = incoming.event;
  const auto is_its_own = is_of(event.type, event.schema_version);
  auto history = std::ranges::find_if(histories_, is_its_own);
  if (!incoming.schemas.empty()) {
    const auto carried = schema::History::decode(incoming.schemas);
    if (!carried) return located(schemas_attribute, carried.error());
    if (!is_its_own(*carried)) {
      return make_error(ErrorCode::bad_input, "{} is that of {} version {}, and not the event's",
                        schemas_attribute, carried->type, carried->version);
    }
    if (history == histories_.end()) {
      history = histories_.insert(history, {event.type, event.schema_version});
    }
    STELA_TRY(history->merge(*carried));
  }
  if (history != histories_.end()) return check_data(incoming);
  unchecked_.emplace(event.type, event.schema_version);
  return {};
}

Result<void> CarriedSchemas::complete_from(const Store& store) {
  for (const auto& [type, version] : unchecked_) {
    if (std::ranges::any_of(histories_, is_of(type, version))) continue;
    const auto row = STELA_TRY(schema::stored_row(store, type, version));
    if (row) histories_.push_back(STELA_TRY(schema::decode_row(*row)));
  }
  return {};
}

Result<void> CarriedSchemas::check_data(const IncomingEvent& incoming) const {
  if (incoming.shown_data.empty()) return {};
  const Event& event = incoming.event;
  const auto history = std::ranges::find_if(histories_, is_of(event.type, event.schema_version));
  if (history == histories_.end()) {
    return make_error(ErrorCode::bad_input,
                      "data cannot be checked against {} without a schema for {} version {}; keep "
                      "the line with {}, register the schema, or remove data to store the bytes",
                      bytes_attribute, event.type, event.schema_version, schemas_attribute);
  }
  if (says_the_same(history->newest(), event.data, incoming.shown_data)) return {};
  return make_error(
      ErrorCode::bad_input,
      "data does not say what the bytes in {0} do; remove data to store the bytes, or "
      "{0} to store the JSON",
      bytes_attribute);
}

}  // namespace stela
