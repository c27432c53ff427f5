#include "cloudevents/event_reader.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/escaping.h>

#include <stela/schema/schema.hpp>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/strings.hpp"
#include "base/text.hpp"
#include "base/time_text.hpp"
#include "cloudevents/attributes.hpp"
#include "cloudevents/payload.hpp"
#include "cloudevents/tags.hpp"

namespace stela {
namespace {

using Members = std::span<const JsonMember>;

struct TextAttribute {
  std::string_view name;
  std::string Event::* member;
};

constexpr std::array<TextAttribute, 5> text_attributes{{
    {"id", &Event::id},
    {"source", &Event::source},
    {"type", &Event::type},
    {"subject", &Event::subject},
    {content_type_attribute, &Event::content_type},
}};

constexpr std::string_view set_by_stela = "is set by Stela, so another value cannot be kept";

Error refuse(const JsonMember& member, std::string_view reason) {
  return make_error(ErrorCode::bad_input, "the attribute {} {}", excerpt(member.name), reason);
}

const JsonMember* find(Members members, std::string_view name) {
  const auto found = std::ranges::find(members, name, &JsonMember::name);
  return found == members.end() ? nullptr : &*found;
}

Result<std::string_view> text_of(const JsonMember& member) {
  if (member.kind != JsonKind::string) {
    return refuse(member, fmt::format("must be a string, not {}", describe(member.kind)));
  }
  if (member.text.empty()) return refuse(member, "is empty");
  return member.text;
}

Result<void> check_required(Members members) {
  for (const std::string_view name : {"specversion", "id", "source", "type"}) {
    const JsonMember* member = find(members, name);
    if (member == nullptr || member->kind == JsonKind::null) {
      return refuse({.name = name}, "is missing, and every CloudEvent has one");
    }
  }
  const std::string_view version = STELA_TRY(text_of(*find(members, "specversion")));
  if (version == "1.0") return {};
  return make_error(ErrorCode::bad_input, "the specversion is {}, and only 1.0 is known",
                    excerpt(version));
}

Result<AttributeKind> extension_kind(const JsonMember& member) {
  if (member.kind == JsonKind::string) return AttributeKind::string;
  if (member.kind == JsonKind::boolean) return AttributeKind::boolean;
  if (member.kind == JsonKind::number && parse_number<std::int32_t>(member.text)) {
    return AttributeKind::integer;
  }
  return refuse(member, "must be a string, a boolean or an integer of 32 bits");
}

Result<void> decode_base64(const JsonMember& member, std::string& bytes) {
  if (member.kind == JsonKind::string && absl::Base64Unescape(to_absl(member.text), &bytes)) {
    return {};
  }
  return make_error(ErrorCode::bad_input, "{} is not a string in base64", member.name);
}

Result<void> read_sender(const JsonMember& member, IncomingEvent& incoming) {
  const std::size_t slash = member.text.rfind('/');
  const std::string_view numbers = member.text.substr(slash + 1);
  const std::size_t at = numbers.find('@');
  const auto epoch = parse_number<std::uint32_t>(numbers.substr(0, at));
  const auto fork =
      parse_number<std::uint64_t>(at == std::string_view::npos ? "0" : numbers.substr(at + 1));
  if (slash == std::string_view::npos || !epoch || !fork) return refuse(member, set_by_stela);
  incoming.store_id = member.text.substr(0, slash);
  incoming.store_epoch = *epoch;
  incoming.forked_after = *fork;
  return check_name("sending store's id", incoming.store_id);
}

Result<void> read_attribute(const JsonMember& member, IncomingEvent& incoming) {
  const std::string_view name = member.name;
  const auto* text = std::ranges::find(text_attributes, name, &TextAttribute::name);
  if (text != text_attributes.end()) {
    incoming.event.*text->member = STELA_TRY(text_of(member));
  } else if (name == "time") {
    const std::string_view time = STELA_TRY(text_of(member));
    incoming.event.time = STELA_TRY(parse_rfc3339(time));
  } else if (name == schemas_attribute) {
    return decode_base64(member, incoming.schemas);
  } else if (name == "streamversion" || name == "position") {
    const auto number = parse_number<std::uint64_t>(member.text);
    if (!number) return refuse(member, set_by_stela);
    (name == "position" ? incoming.position.value : incoming.version.value) = *number;
  } else if (name == sender_attribute) {
    return read_sender(member, incoming);
  } else if (name != "specversion" && name != "data" && name != "data_base64" &&
             name != bytes_attribute) {
    const AttributeKind kind = STELA_TRY(extension_kind(member));
    if (name == "stream") {
      incoming.stream = member.text;
    } else {
      set_extension(incoming, {name, member.text, kind});
    }
  }
  return {};
}

void read_data(const JsonMember& member, Event& event) {
  const DataForm usual = form_of(event.content_type);
  const bool is_text = member.kind == JsonKind::string && usual != DataForm::json;
  if (is_text) {
    event.data = member.text;
  } else if (spans_lines(member.json)) {
    minify_json(member.json, event.data);
  } else {
    event.data = member.json;
  }
  const DataForm form = is_text ? DataForm::text : DataForm::json;
  if (form != usual || event.data.empty()) event.data_form = form;
}

Result<void> read_payload(Members members, IncomingEvent& incoming) {
  Event& event = incoming.event;
  const JsonMember* bytes = find(members, bytes_attribute);
  const bool has_bytes = bytes != nullptr && bytes->kind != JsonKind::null;
  const JsonMember* data = find(members, "data");
  const JsonMember* base64 = find(members, "data_base64");
  if (base64 != nullptr && base64->kind != JsonKind::null) {
    event.data_form = DataForm::binary;
    if (data == nullptr && !has_bytes) return decode_base64(*base64, event.data);
    return make_error(ErrorCode::bad_input, "the event has both {} and data_base64",
                      has_bytes ? bytes_attribute : "data");
  }
  if (has_bytes) {
    if (data != nullptr) incoming.shown_data = data->json;
    event.content_type = flatbuffers_content_type;
    return decode_base64(*bytes, event.data);
  }
  if (data != nullptr) read_data(*data, event);
  return {};
}

/// Keeps the strings' memory, which a long import would otherwise allocate for each event.
void clear(IncomingEvent& incoming) {
  Event& event = incoming.event;
  incoming.stream.clear();
  incoming.schemas.clear();
  incoming.shown_data = {};
  incoming.version = {};
  incoming.position = {};
  incoming.store_id.clear();
  incoming.store_epoch = 0;
  incoming.forked_after = {};
  for (const auto& field : Context::fields) (incoming.context.*field.member).clear();
  for (const auto& text : text_attributes) (event.*text.member).clear();
  event.data.clear();
  event.data_form = DataForm::automatic;
  event.time.reset();
  event.schema_version = 0;
  event.tags.clear();
  event.attributes.clear();
}

/// The version, if `write_cloudevent` would write it just so. Other producers use the name freely.
std::uint32_t schema_version_in(const AttributeView& extension) {
  if (extension.name != "schemaversion") return 0;
  const std::uint32_t version = parse_number<std::uint32_t>(extension.value).value_or(0);
  return extension.kind == schema_version_kind(version) ? version : 0;
}

/// Chooses the stream, and applies the store's rules.
Result<void> complete(IncomingEvent& incoming) {
  Event& event = incoming.event;
  if (incoming.stream.empty() || incoming.version == 0) {
    incoming.version = {};
    incoming.position = {};
  }
  if (incoming.stream.empty()) {
    incoming.stream = event.subject.empty() ? event.source : event.subject;
  }
  if (event.subject == incoming.stream) event.subject.clear();
  STELA_TRY(check_name("stream name", incoming.stream));
  STELA_TRY(check_event(event));
  return check_context(incoming.context);
}

}  // namespace

void set_extension(IncomingEvent& incoming, const AttributeView& extension) {
  const auto& [name, value, kind] = extension;
  const auto* field = std::ranges::find(Context::fields, name, &Context::Field::name);
  if (field != Context::fields.end()) {
    incoming.context.*field->member = value;
  } else if (name == tags_attribute) {
    incoming.event.tags = split_tags(value);
  } else if (const std::uint32_t version = schema_version_in(extension)) {
    incoming.event.schema_version = version;
  } else {
    incoming.event.attributes.push_back({std::string(name), std::string(value), kind});
  }
}

Result<void> CloudEventReader::read(std::string_view json, IncomingEvent& incoming) {
  const Members members = STELA_TRY(parser_.members(json));
  STELA_TRY(read_attributes(members, incoming));
  STELA_TRY(read_payload(members, incoming));
  return complete(incoming);
}

Result<void> CloudEventReader::read(Members attributes, std::string_view payload,
                                    IncomingEvent& incoming) {
  STELA_TRY(read_attributes(attributes, incoming));
  incoming.event.data = payload;
  return complete(incoming);
}

Result<void> CloudEventReader::read_attributes(Members members, IncomingEvent& incoming) {
  STELA_TRY(check_required(members));
  clear(incoming);
  names_.clear();
  for (const JsonMember& member : members) {
    names_.push_back(member.name);
    if (member.kind != JsonKind::null) STELA_TRY(read_attribute(member, incoming));
  }
  std::ranges::sort(names_);
  if (const auto twice = std::ranges::adjacent_find(names_); twice != names_.end()) {
    return refuse({.name = *twice}, "is given twice");
  }
  return {};
}

}  // namespace stela
