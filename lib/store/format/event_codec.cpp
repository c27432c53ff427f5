#include "store/format/event_codec.hpp"

#include <span>

namespace stela {
namespace {

/// Which optional fields an event has. They follow in this order.
enum Present : std::uint64_t {
  has_id = 1 << 0,
  has_time = 1 << 1,
  has_content_type = 1 << 2,
  has_schema_version = 1 << 3,
  data_form_bits = 3 << 4,
  has_tags = 1 << 6,
  has_attributes = 1 << 7,
  has_source = 1 << 8,
  has_subject = 1 << 9,
};
constexpr int data_form_shift = 4;
constexpr std::uint64_t rare_fields = has_tags | has_attributes | has_source | has_subject;
constexpr std::uint64_t known_fields = (has_subject << 1) - 1;

/// The tenant is part of the stream's name instead.
constexpr auto stored_context_fields = std::span(ContextView::fields).subspan(1);

std::uint64_t fields_of(const Event& event, std::string_view stream) {
  const auto bit = [](bool set, Present field) { return set ? std::uint64_t{field} : 0; };
  return bit(!event.id.empty(), has_id) | bit(event.time.has_value(), has_time) |
         bit(!event.content_type.empty(), has_content_type) |
         bit(event.schema_version != 0, has_schema_version) |
         (static_cast<std::uint64_t>(event.data_form) << data_form_shift & data_form_bits) |
         bit(!event.tags.empty(), has_tags) | bit(!event.attributes.empty(), has_attributes) |
         bit(!event.source.empty(), has_source) |
         bit(!event.subject.empty() && event.subject != stream, has_subject);
}

std::size_t read_count(ByteReader& in, std::size_t limit) {
  const std::uint64_t count = in.varint();
  if (count <= limit) return count;
  in.fail();
  return 0;
}

}  // namespace

void put_context(std::string& body, const ContextView& context) {
  const std::size_t present_at = body.size();
  body.push_back(0);
  int bit = 1;
  for (const auto& field : stored_context_fields) {
    if (const std::string_view value = context.*field.member; !value.empty()) {
      body[present_at] = static_cast<char>(body[present_at] | bit);
      put_text(body, value);
    }
    bit <<= 1;
  }
}

std::string_view context_of_body(std::string_view body) {
  ByteReader in(body);
  for (int texts = std::popcount(in.varint()); texts > 0; --texts) in.text();
  return body.substr(0, body.size() - in.rest().size());
}

ContextView decode_context(std::string_view body) {
  ContextView context;
  ByteReader in(body);
  std::uint64_t present = in.varint();
  for (const auto& field : stored_context_fields) {
    if ((present & 1) != 0) context.*field.member = in.text();
    present >>= 1;
  }
  return context;
}

void put_event(std::string& body, const Event& event, std::string_view stream) {
  const std::uint64_t present = fields_of(event, stream);
  put_varint(body, present);
  if (present & has_id) put_text(body, event.id);
  if (present & has_time) put_fixed(body, event.time->time_since_epoch().count());
  if (present & has_content_type) put_text(body, event.content_type);
  if (present & has_schema_version) put_varint(body, event.schema_version);
  if (present & has_tags) {
    put_varint(body, event.tags.size());
    for (const std::string& tag : event.tags) put_text(body, tag);
  }
  if (present & has_attributes) {
    put_varint(body, event.attributes.size());
    for (const Attribute& attribute : event.attributes) {
      put_text(body, attribute.name);
      put_text(body, attribute.value);
      put_fixed(body, attribute.kind);
    }
  }
  if (present & has_source) put_text(body, event.source);
  if (present & has_subject) put_text(body, event.subject);
  put_text(body, event.type);
  put_text(body, event.data);
}

ByteReader EventDecoder::read_context(ByteReader in, std::uint64_t present) {
  context_present_ = present;
  for (const auto& field : stored_context_fields) {
    event_.context.*field.member = (present & 1) != 0 ? in.text() : std::string_view();
    present >>= 1;
  }
  if (present != 0) in.fail();
  return in;
}

ByteReader EventDecoder::read_optional_fields(ByteReader in, std::uint64_t present) {
  if (present & has_id) event_.id = EventIdView(in.text());
  if (present & has_time) event_.time = Time(Time::duration(in.fixed<Time::rep>()));
  event_.content_type = (present & has_content_type) ? in.text() : std::string_view();
  event_.schema_version =
      (present & has_schema_version) ? static_cast<std::uint32_t>(in.varint()) : 0;
  event_.data_form = static_cast<DataForm>((present & data_form_bits) >> data_form_shift);
  if (fields_present_ & rare_fields) clear_rare_fields();
  if (present & rare_fields) read_rare_fields(in, present);
  if (present > known_fields) in.fail();
  fields_present_ = present;
  return in;
}

void EventDecoder::read_rare_fields(ByteReader& in, std::uint64_t present) {
  if (present & has_tags) {
    tags_.resize(read_count(in, limits::tags));
    for (std::string_view& tag : tags_) tag = in.text();
    event_.tags = tags_;
  }
  if (present & has_attributes) {
    attributes_.resize(read_count(in, limits::attributes));
    for (AttributeView& attribute : attributes_) {
      attribute = {.name = in.text(), .value = in.text(), .kind = in.fixed<AttributeKind>()};
    }
    event_.attributes = attributes_;
  }
  if (present & has_source) event_.source = in.text();
  if (present & has_subject) event_.subject = in.text();
}

void EventDecoder::clear_rare_fields() {
  event_.tags = {};
  event_.attributes = {};
  event_.source = identity_.source;
  event_.subject = {};
}

}  // namespace stela
