#include "operations/append.hpp"

#include <set>

#include <stela/commit.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cloudevents/payload.hpp"

namespace stela {
namespace {

/// The attribute's own field, if it has one that a flag may have set too.
std::string* field_for(std::string_view name, IncomingEvent& incoming) {
  if (name == "datacontenttype") return &incoming.event.content_type;
  if (name == "subject") return &incoming.event.subject;
  if (name == "source") return &incoming.event.source;
  if (name == "tenant") return &incoming.context.tenant;
  return nullptr;
}

Result<void> set_attributes(IncomingEvent& incoming, const std::vector<std::string>& attributes) {
  std::set<std::string_view> names;
  for (const std::string_view attribute : attributes) {
    const std::size_t equals = attribute.find('=');
    if (equals == std::string_view::npos) {
      return make_error(ErrorCode::bad_input, "the attribute {} is not NAME=VALUE",
                        excerpt(attribute));
    }
    const std::string_view name = attribute.substr(0, equals);
    const std::string_view value = attribute.substr(equals + 1);
    std::string* field = field_for(name, incoming);
    if (!names.insert(name).second || (field != nullptr && !field->empty() && *field != value)) {
      return make_error(ErrorCode::bad_input, "the attribute {} is given twice", excerpt(name));
    }
    if (field != nullptr) {
      *field = value;
      continue;
    }
    const bool integer = name == "schemaversion" && parse_number<std::int32_t>(value);
    set_extension(incoming,
                  {name, value, integer ? AttributeKind::integer : AttributeKind::string});
  }
  return {};
}

Result<void> check_data(Event& event) {
  const DataForm form = form_of(event.content_type);
  if (form != DataForm::json) {
    if (event.data.empty()) event.data_form = form;
    return {};
  }
  if (const Result<void> json = JsonParser().check(event.data); !json) {
    return make_error(json.error().code, "DATA: {}; for other data, give --content-type",
                      json.error().message);
  }
  event.data = std::string(trimmed(event.data));
  return {};
}

}  // namespace

Result<IncomingEvent> prepare_append(IncomingEvent incoming,
                                     const std::vector<std::string>& attributes, bool has_data) {
  STELA_TRY(set_attributes(incoming, attributes));
  STELA_TRY(
      Commit().append(incoming.stream, Expect::any, incoming.event, incoming.context).check());
  if (has_data) STELA_TRY(check_data(incoming.event));
  return incoming;
}

}  // namespace stela
