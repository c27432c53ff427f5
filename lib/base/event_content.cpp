#include "base/event_content.hpp"

#include <algorithm>

namespace stela {
namespace {

template <class Item>
bool same_set(std::span<const Item> left, std::span<const Item> right) {
  return std::is_permutation(left.begin(), left.end(), right.begin(), right.end());
}

}  // namespace

bool same_content(const EventView& left, const EventView& right) {
  return left.type == right.type && left.data == right.data &&
         left.content_type == right.content_type && left.schema_version == right.schema_version &&
         left.subject == right.subject && same_set(left.tags, right.tags) &&
         same_set(left.attributes, right.attributes);
}

void derive_ids(std::span<Event> events, const EventIdView& original) {
  std::size_t number = 0;
  for (Event& event : events) {
    ++number;
    if (event.id.empty()) event.id = original.str() + '#' + std::to_string(number);
  }
}

Event copy_of(const EventView& event) {
  Event copy{.type = std::string(event.type),
             .data = std::string(event.data),
             .id = event.id.str(),
             .time = event.time,
             .content_type = std::string(event.content_type),
             .schema_version = event.schema_version,
             .tags = {event.tags.begin(), event.tags.end()},
             .source = std::string(event.source),
             .subject = std::string(event.subject),
             .data_form = event.data_form};
  for (const auto& [name, value, kind] : event.attributes) {
    copy.attributes.push_back({std::string(name), std::string(value), kind});
  }
  return copy;
}

EventView EventViewer::view(const Event& event, const EventView& base) {
  tags_.assign(event.tags.begin(), event.tags.end());
  attributes_.clear();
  for (const Attribute& attribute : event.attributes) {
    attributes_.push_back({attribute.name, attribute.value, attribute.kind});
  }
  EventView view = base;
  view.type = event.type;
  view.data = event.data;
  if (!event.id.empty()) view.id = EventIdView(event.id);
  if (event.time) view.time = *event.time;
  view.content_type = event.content_type;
  view.schema_version = event.schema_version;
  view.data_form = event.data_form;
  view.tags = tags_;
  view.attributes = attributes_;
  if (!event.source.empty()) view.source = event.source;
  view.subject = event.subject == base.stream ? std::string_view() : event.subject;
  return view;
}

}  // namespace stela
