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

}  // namespace

Result<void> CarriedSchemas::check(const IncomingEvent& incoming) {
  if (incoming.schemas.empty() && incoming.shown_data.empty()) return {};
  const Event& event = incoming.event;
  const auto is_its_own = [&](const schema::History& history) {
    return history.version == event.schema_version && history.type == event.type;
  };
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
  if (history == histories_.end() || incoming.shown_data.empty() ||
      says_the_same(history->newest(), event.data, incoming.shown_data)) {
    return {};
  }
  return make_error(
      ErrorCode::bad_input,
      "data does not say what the bytes in {0} do; remove data to store the bytes, or "
      "{0} to store the JSON",
      bytes_attribute);
}

Result<void> CarriedSchemas::add_to(const Store& store) const {
  return schema::merge_histories(store, histories_);
}

}  // namespace stela
