#include "cloudevents/payload.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "base/event_content.hpp"
#include "base/json_parser.hpp"
#include "base/strings.hpp"

namespace stela {
namespace {

bool is_json(std::string_view data) {
  // A parser keeps several times its largest input, which a thread should not hold for ever.
  constexpr std::size_t kept_bytes = 64 << 10;
  if (data.size() > kept_bytes) return JsonParser().check(data).has_value();
  thread_local JsonParser parser;
  return parser.check(data).has_value();
}

std::string compact_payload(const EventView& event) {
  std::string member;
  {
    JsonWriter json(member);
    write_payload(json, event);
  }
  std::string compact;
  minify_json(member, compact);
  return compact;
}

}  // namespace

DataForm form_of(std::string_view content_type) {
  if (content_type.empty() || content_type == "application/json") return DataForm::json;
  const std::string lower = absl::AsciiStrToLower(std::string(content_type));
  const std::string_view media = std::string_view(lower).substr(0, lower.find_first_of("; "));
  if (media.ends_with("/json") || media.ends_with("+json")) return DataForm::json;
  const bool text =
      media.starts_with("text/") || media.ends_with("/xml") || media.ends_with("+xml");
  return text ? DataForm::text : DataForm::binary;
}

bool spans_lines(std::string_view text) {
  return text.find('\n') != std::string_view::npos || text.find('\r') != std::string_view::npos;
}

void write_payload(JsonWriter& json, const EventView& event) {
  DataForm form = event.data_form;
  if (form == DataForm::automatic) {
    if (event.data.empty()) return;
    form = form_of(event.content_type);
  }
  if (form == DataForm::json && is_json(event.data)) {
    json.raw(R"(,"data":)");
    if (spans_lines(event.data)) {
      std::string line;
      minify_json(event.data, line);
      json.raw(line);
    } else {
      json.raw(event.data);
    }
  } else if (form == DataForm::text && is_utf8(event.data)) {
    json.raw(R"(,"data":)").string(event.data);
  } else {
    const std::string base64 = absl::Base64Escape(to_absl(event.data));
    json.raw(R"(,"data_base64":")").raw(base64).raw("\"");
  }
}

bool same_published_content(EventView left, EventView right) {
  if (left.data != right.data && compact_payload(left) != compact_payload(right)) return false;
  left.data = right.data = {};
  return same_content(left, right);
}

}  // namespace stela
