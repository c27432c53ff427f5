#include "cloudevents/message_encoder.hpp"

#include <array>
#include <charconv>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/percent.hpp"
#include "cloudevents/attributes.hpp"
#include "cloudevents/event_writer.hpp"

namespace stela {
namespace {

/// Writes names and values one after another, each followed by a zero byte.
struct HeaderAttributes {
  const HeaderBinding& binding;
  std::string& out;
  std::vector<std::size_t>& ends;

  void plain(std::string_view name, std::string_view value) {
    begin(name);
    out.append(value);
    end();
  }
  void digits(std::string_view name, std::uint64_t number) {
    std::array<char, 20> letters;
    plain(name, {letters.data(), std::to_chars(letters.begin(), letters.end(), number).ptr});
  }
  void text(std::string_view name, std::string_view value) {
    if (!binding.percent_encoded) return plain(name, value);
    begin(name);
    append_percent_encoded(out, value, [](unsigned char byte) {
      return byte <= ' ' || byte > '~' || byte == '%' || byte == '"';
    });
    end();
  }
  void content_type(std::string_view /*placed_by_the_encoder*/) {}
  void extension(const AttributeView& attribute) { text(attribute.name, attribute.value); }

  void begin(std::string_view name) {
    out.append(binding.prefix).append(name);
    end();
  }
  void end() {
    ends.push_back(out.size());
    out.push_back('\0');
  }
};

}  // namespace

void MessageEncoder::name_sender(std::string_view store_id, std::uint32_t store_epoch,
                                 Position forked_after) {
  sender_ = store_id.empty() ? "" : fmt::format("{}/{}", store_id, store_epoch);
  if (!sender_.empty() && forked_after != 0) sender_ += fmt::format("@{}", forked_after.value);
}

WireMessage MessageEncoder::encode(const EventView& event) {
  clear_scratch(text_);
  headers_.clear();
  trace_headers_.add(headers_, event.context);
  if (mode_ == ContentMode::structured || is_cloudevents_type(event.content_type)) {
    write_cloudevent(text_, event, sender_);
    return {headers_, structured_content_type, text_};
  }
  ends_.clear();
  HeaderAttributes attributes{binding_, text_, ends_};
  visit_attributes(event, attributes);
  if (!sender_.empty()) attributes.text(sender_attribute, sender_);
  const bool is_json_by_default = event.content_type.empty() && !event.data.empty();
  content_type_ = is_json_by_default ? "application/json" : event.content_type;
  if (binding_.content_type_is_attribute && !content_type_.empty()) {
    attributes.text(content_type_attribute, content_type_);
    content_type_.clear();
  }

  const char* text = text_.data();
  for (std::size_t index = 0, start = 0; index < ends_.size(); index += 2) {
    headers_.push_back(
        {{text + start, text + ends_[index]}, {text + ends_[index] + 1, text + ends_[index + 1]}});
    start = ends_[index + 1] + 1;
  }
  return {headers_, content_type_, event.data};
}

}  // namespace stela
