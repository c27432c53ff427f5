#include "transport/message_decoder.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "base/percent.hpp"
#include "base/scopes.hpp"
#include "base/strings.hpp"
#include "base/text.hpp"
#include "cloudevents/attributes.hpp"
#include "cloudevents/json_splitter.hpp"
#include "cloudevents/trace_headers.hpp"
#include "transport/printable.hpp"

namespace stela {
namespace {

bool starts_in_any_case(std::string_view text, std::string_view prefix) {
  return absl::StartsWithIgnoreCase(to_absl(text), to_absl(prefix));
}

/// Older senders put a value in quotes instead of percent-encoding it.
void append_unescaped(std::string& out, std::string_view value) {
  if (value.size() < 2 || !value.starts_with('"') || !value.ends_with('"')) {
    return append_percent_decoded(out, value);
  }
  std::string unquoted;
  for (std::size_t at = 1; at + 1 < value.size(); ++at) {
    if (value[at] == '\\' && at + 2 < value.size()) ++at;
    unquoted.push_back(value[at]);
  }
  append_percent_decoded(out, unquoted);
}

/// Headers have no types, so a schema version is known by its spelling.
JsonKind kind_of(std::string_view name, std::string_view value) {
  if (name != "schemaversion") return JsonKind::string;
  const auto version = parse_number<std::int32_t>(value);
  return version > 0 && !value.starts_with('0') ? JsonKind::number : JsonKind::string;
}

}  // namespace

struct MessageDecoder::Call {
  const WireMessage& message;
  const Arrival& arrival;
  Visitor<const Inbound&> accept;
};

void MessageDecoder::decode(const WireMessage& message, const Arrival& arrival,
                            Visitor<const Inbound&> accept) {
  const Call call{message, arrival, accept};
  if (starts_in_any_case(message.content_type, "application/cloudevents-batch")) {
    return decode_batch(call);
  }
  const bool is_structured = is_cloudevents_type(message.content_type);
  if (!is_structured && gather_attributes(message)) {
    hand_over(call, message.body, read_binary(message));
    return;
  }
  Result<void> read = reader_.read(message.body, incoming_);
  if (!read && !is_structured) {
    read = located(fmt::format("there is no {}specversion header, and the body is no CloudEvent",
                               binding_.prefix),
                   read.error());
  }
  hand_over(call, message.body, read);
}

void MessageDecoder::decode_batch(const Call& call) {
  const std::string_view body = call.message.body;
  const auto split = [&](Visitor<std::string_view> visit) -> Result<void> {
    if (!trimmed(body).starts_with('[')) {
      return make_error(ErrorCode::bad_input, "the batch is not a JSON array");
    }
    JsonSplitter splitter(body);
    while (true) {
      const std::string_view element = STELA_TRY(splitter.next());
      if (element.empty() || !visit(element)) return {};
    }
  };
  // A broken array is one undecodable message, and none of it is taken.
  Result<void> whole = split([](std::string_view) {});
  if (whole) {
    whole = split([&](std::string_view element) {
      return hand_over(call, element, reader_.read(element, incoming_));
    });
  }
  if (!whole) hand_over(call, body, whole);
}

bool MessageDecoder::gather_attributes(const WireMessage& message) {
  std::size_t most_bytes = 0;
  for (const auto& [name, value] : message.headers) most_bytes += name.size() + value.size();
  std::string& text = attribute_text_;
  clear_scratch(text);
  text.reserve(most_bytes);  // so that it stays in place
  attributes_.clear();
  const auto added_since = [&](std::size_t start) { return std::string_view(text).substr(start); };
  bool has_specversion = false;
  for (auto [name, value] : message.headers) {
    if (!starts_in_any_case(name, binding_.prefix)) continue;
    const std::size_t name_start = text.size();
    for (const char letter : name.substr(binding_.prefix.size())) {
      text.push_back(absl::ascii_tolower(letter));
    }
    name = added_since(name_start);
    if (binding_.percent_encoded) {
      append_unescaped(text, value);
      value = added_since(name_start + name.size());
    }
    has_specversion |= name == "specversion";
    attributes_.push_back({.name = name, .kind = kind_of(name, value), .text = value});
  }
  return has_specversion;
}

Result<void> MessageDecoder::read_binary(const WireMessage& message) {
  if (!message.content_type.empty() &&
      std::ranges::count(attributes_, content_type_attribute, &JsonMember::name) == 0) {
    attributes_.push_back(
        {.name = content_type_attribute, .kind = JsonKind::string, .text = message.content_type});
  }
  STELA_TRY(reader_.read(attributes_, message.body, incoming_));
  // A store's events have no content type where they are JSON, and the encoder has spelled it out.
  Event& event = incoming_.event;
  if (incoming_.version != 0 && event.content_type == "application/json" && !event.data.empty()) {
    event.content_type.clear();
  }
  return {};
}

bool MessageDecoder::hand_over(const Call& call, std::string_view body, const Result<void>& read) {
  std::string error;
  if (!read) {
    error = printable(read.error().message);
    make_undecodable(call, body);
  }
  const Time arrived = call.arrival.time ? *call.arrival.time : std::chrono::system_clock::now();
  EventView base{.position = incoming_.position,
                 .stream = incoming_.stream,
                 .version = incoming_.version,
                 .time = arrived,
                 .commit_time = arrived,
                 .context = convert_context<ContextView>(incoming_.context)};
  // A store's event must arrive as it was, whatever a proxy has added.
  if (incoming_.version == 0) adopt_trace_headers(base.context, call.message.headers);
  const EventView event = viewer_.view(incoming_.event, base);
  return call.accept({event, call.arrival.topic, incoming_.store_id, incoming_.store_epoch, error,
                      incoming_.forked_after});
}

void MessageDecoder::make_undecodable(const Call& call, std::string_view body) {
  // Only attributes count among the headers: a broker may add others on each delivery.
  std::string whole;
  put_text(whole, call.arrival.topic);
  put_varint(whole, body.data() - call.message.body.data());
  for (const auto& [name, value] : call.message.headers) {
    if (!starts_in_any_case(name, binding_.prefix)) continue;
    put_text(whole, name);
    put_text(whole, value);
  }
  append_digest(whole, call.message.body);
  std::string id = fmt::format("{}-{}-", call.arrival.partition, call.arrival.offset);
  append_digest(id, whole);

  incoming_ = {.stream = fmt::format("{}-{}", undecodable_type, id),
               .event = {.type = std::string(undecodable_type),
                         .data = std::string(body.substr(0, limits::payload_bytes)),
                         .id = id,
                         .content_type = "application/octet-stream",
                         .source = "urn:stela:undecodable"}};
}

}  // namespace stela
