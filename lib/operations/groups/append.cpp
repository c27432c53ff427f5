#include "operations/groups/append.hpp"

#include <set>

#include <stela/store/commit.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cloudevents/payload.hpp"
#include "operations/reports.hpp"
#include "operations/schemas.hpp"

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

Result<IncomingEvent> event_in(const Arguments& arguments) {
  std::optional<std::string> data = arguments.text("data");
  const bool has_data = data.has_value();
  std::string type = STELA_TRY(arguments.required("type"));
  IncomingEvent incoming{.stream = STELA_TRY(arguments.required("stream")),
                         .event = {.type = std::move(type),
                                   .data = std::move(data).value_or(""),
                                   .id = arguments.text("id").value_or(""),
                                   .content_type = arguments.text("content-type").value_or("")},
                         .context = {.tenant = arguments.text("tenant").value_or("")}};
  Event& event = incoming.event;
  event.time = STELA_TRY(arguments.get("time", argument::time));
  event.schema_version = STELA_TRY(arguments.get("schema-version", argument::ordinal)).value_or(0);
  event.tags = STELA_TRY(arguments.all("tag", argument::name));
  STELA_TRY(set_attributes(incoming, STELA_TRY(arguments.all("attr", argument::any_text))));
  STELA_TRY(Commit().append(incoming.stream, Expect::any, event, incoming.context).check());
  if (has_data) STELA_TRY(check_data(event));
  return incoming;
}

Result<void> append_event(const Call& call) {
  // The event is the same however it arrives, so it does not get the operator as its principal.
  const auto scope = ContextScope::exactly({});
  const Expect expect =
      STELA_TRY(call.arguments.get("expect", argument::expected_version)).value_or(Expect::any);
  IncomingEvent incoming = STELA_TRY(event_in(call.arguments));
  const Event event = STELA_TRY(fit_to_schema(call.store, std::move(incoming.event)));
  const AppendOptions options{.context = incoming.context, .durability = Durability::durable};
  call.report(to_json(STELA_TRY(call.store.append(incoming.stream, expect, event, options))));
  return {};
}

}  // namespace stela
