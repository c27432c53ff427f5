#include "operations/browse/export.hpp"

#include <absl/strings/escaping.h>

#include <stela/cloudevents/cloudevents.hpp>
#include <stela/schema/schema.hpp>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/json_parser.hpp"
#include "base/strings.hpp"
#include "cloudevents/payload.hpp"

namespace stela {

bool has_text_payload(const EventView& event) {
  const DataForm form =
      event.data_form == DataForm::automatic ? form_of(event.content_type) : event.data_form;
  return event.data.empty() || (form != DataForm::binary && is_utf8(event.data));
}

Result<void> Export::append(std::string& out, const EventView& event) {
  const bool typed = event.content_type == flatbuffers_content_type;
  const schema::Catalog::Entry* entry = typed ? STELA_TRY(catalog_.find(event)) : nullptr;
  if (entry == nullptr) {
    write_cloudevent(out, event);
    return {};
  }
  attributes_.assign(event.attributes.begin(), event.attributes.end());
  std::uint64_t& written = written_[{std::string(event.type), event.schema_version}];
  if (std::exchange(written, entry->edition) != entry->edition) {
    schemas_ = absl::Base64Escape(entry->row);
    attributes_.push_back({schemas_attribute, schemas_});
  }
  const Result<EventView> json = catalog_.as_json(event);
  if (json) {
    bytes_ = absl::Base64Escape(to_absl(event.data));
    attributes_.push_back({bytes_attribute, bytes_});
  }
  EventView shown = json.value_or(event);
  shown.attributes = attributes_;
  write_cloudevent(out, shown);
  return {};
}

}  // namespace stela
