#include "cloudevents/event_writer.hpp"

#include <utility>

#include <stela/cloudevents/cloudevents.hpp>

#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "cloudevents/attributes.hpp"
#include "cloudevents/payload.hpp"

namespace stela {
namespace {

/// The store takes no other integer or boolean, but a view may come from anywhere.
bool is_literal(std::string_view value) {
  const auto number = parse_number<std::int64_t>(value);
  return number ? std::to_string(*number) == value : value == "true" || value == "false";
}

/// Inlined, so that the names are copied as constants.
class JsonAttributes {
 public:
  explicit JsonAttributes(JsonWriter& json) : json_(json) {}

  [[gnu::always_inline]] void plain(std::string_view name, std::string_view value) {
    member(name).raw("\"").raw(value).raw("\"");
  }
  [[gnu::always_inline]] void digits(std::string_view name, std::uint64_t number) {
    member(name).raw("\"").number(number).raw("\"");
  }
  [[gnu::always_inline]] void text(std::string_view name, std::string_view value) {
    member(name).string(value);
  }
  void content_type(std::string_view value) {
    if (!value.empty()) text(content_type_attribute, value);
  }
  void extension(const AttributeView& attribute) {
    json_.raw(",").string(attribute.name).raw(":");
    if (attribute.kind == AttributeKind::string || !is_literal(attribute.value)) {
      json_.string(attribute.value);
    } else {
      json_.raw(attribute.value);
    }
  }

 private:
  [[gnu::always_inline]] JsonWriter& member(std::string_view name) {
    const std::array<char, 2> start{std::exchange(before_, ','), '"'};
    return json_.raw({start.data(), start.size()}).raw(name).raw("\":");
  }

  JsonWriter& json_;
  char before_ = '{';
};

}  // namespace

void write_cloudevent(std::string& out, const EventView& event, std::string_view sender) {
  JsonWriter json(out);
  JsonAttributes attributes(json);
  visit_attributes(event, attributes);
  if (!sender.empty()) attributes.text(sender_attribute, sender);
  write_payload(json, event);
  json.raw("}");
}

void write_cloudevent(std::string& out, const EventView& event) {
  write_cloudevent(out, event, {});
}

}  // namespace stela
