#include "operations/browse/event_page.hpp"

#include <algorithm>

#include <stela/cloudevents/cloudevents.hpp>

#include "operations/browse/export.hpp"

namespace stela {
namespace {

constexpr std::size_t listed_payload_bytes = 1024;
constexpr std::size_t page_bytes = 2 << 20;

/// It does not end within a UTF-8 sequence.
std::string_view start_of(std::string_view text, std::size_t size) {
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

}  // namespace

JsonObject describe(const EventView& event, schema::Catalog& catalog,
                    std::size_t max_payload_bytes) {
  const Result<EventView> decoded = catalog.as_json(event);
  EventView shown = decoded.value_or(event);
  const bool cut = shown.data.size() > max_payload_bytes;
  JsonObject described;
  described.time("commit_time", event.commit_time)
      .text("content_type", event.content_type)
      .number("bytes", event.data.size())
      .flag("cut", cut);
  if (has_text_payload(shown)) described.text("text", start_of(shown.data, max_payload_bytes));
  if (!decoded) described.text("undecoded", decoded.error().message);
  if (cut) {
    shown.data = {};
    shown.data_form = DataForm::automatic;
  }
  std::string cloud_event;
  write_cloudevent(cloud_event, shown);
  return described.raw("event", cloud_event);
}

bool EventPage::operator()(const EventView& event) {
  bytes_ += events_.emplace_back(describe(event, catalog_, listed_payload_bytes).str()).size();
  return bytes_ < page_bytes;
}

void EventPage::reverse() { std::ranges::reverse(events_); }

std::string EventPage::json() const { return json_list(events_); }

}  // namespace stela
