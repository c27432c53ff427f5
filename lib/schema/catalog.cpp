#include "schema/catalog.hpp"

#include <xxhash.h>

#include <stela/schema/schema.hpp>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "schema/event_errors.hpp"
#include "schema/json.hpp"
#include "schema/registry.hpp"

namespace stela::schema {
namespace {

constexpr std::size_t max_entries = 4096;

}  // namespace

Result<const Catalog::Entry*> Catalog::find(const EventView& event) {
  if (entries_.size() > max_entries) entries_.clear();
  key_ = event.type;
  put_fixed(key_, event.schema_version);
  Entry& entry = entries_[key_];
  if (event.position > entry.valid_through) {
    const Position position = store_.position();
    auto row = STELA_TRY(stored_row(store_, event.type, event.schema_version));
    if (row && *row != entry.row) {
      entry.history = STELA_TRY(decode_row(*row));
      entry.edition = XXH3_64bits(row->data(), row->size());
      entry.row = std::move(*row);
    }
    entry.valid_through = position;
  }
  return entry.history ? &entry : nullptr;
}

Result<EventView> Catalog::as_json(const EventView& event) {
  if (event.content_type != flatbuffers_content_type) return event;
  const Entry* entry = STELA_TRY(find(event));
  const auto refuse = [&](std::string_view reason) {
    // A schema that fits may well be registered before the event is tried again.
    entries_[key_].valid_through = 0;
    return unreadable(event, reason);
  };
  if (event.schema_version == 0) {
    return refuse("it was stored without a version, so no schema applies; give it an upcaster");
  }
  if (entry == nullptr) return refuse("the store has no schema for it; register one");
  clear_scratch(json_);
  if (const auto rendered = to_json(entry->history->newest(), event.data, json_); !rendered) {
    return refuse("it does not fit its schema: " + rendered.error().message);
  }
  EventView shown = event;
  shown.data = json_;
  shown.content_type = "application/json";
  shown.data_form = DataForm::automatic;
  return shown;
}

}  // namespace stela::schema
