#include "base/event_buffer.hpp"

#include <cstring>

namespace stela {
namespace {

constexpr std::size_t alignment = alignof(AttributeView);

/// Calls `visit` on each string that the view holds directly.
template <class View>
void for_each_text(View& event, auto visit) {
  visit(event.data);  // first, so that it is aligned
  visit(event.stream);
  visit(event.type);
  visit(event.content_type);
  visit(event.source);
  visit(event.subject);
  for (const auto& field : ContextView::fields) visit(event.context.*field.member);
}

std::size_t borrowed_bytes(const EventView& event) {
  std::size_t size = event.id.chosen().size() + event.tags.size_bytes();
  size += event.attributes.size_bytes();
  for_each_text(event, [&](std::string_view text) { size += text.size(); });
  for (const std::string_view tag : event.tags) size += tag.size();
  for (const auto& attribute : event.attributes) {
    size += attribute.name.size() + attribute.value.size();
  }
  return (size + alignment - 1) / alignment * alignment;
}

template <class Item>
std::span<Item> move_items(std::span<const Item>& items, char*& room) {
  const std::span<Item> copies(reinterpret_cast<Item*>(room), items.size());
  std::uninitialized_copy(items.begin(), items.end(), copies.begin());
  room += items.size_bytes();
  items = copies;
  return copies;
}

/// Copies all that `event` borrows to `room`, which holds `borrowed_bytes`, and points it there.
void move_borrowed(EventView& event, char* room) {
  const auto move_text = [&](std::string_view& text) {
    if (text.empty()) return;
    std::memcpy(room, text.data(), text.size());
    text = {room, text.size()};
    room += text.size();
  };
  const auto tags = move_items(event.tags, room);
  const auto attributes = move_items(event.attributes, room);
  for_each_text(event, move_text);
  for (std::string_view& tag : tags) move_text(tag);
  for (AttributeView& attribute : attributes) {
    move_text(attribute.name);
    move_text(attribute.value);
  }
  if (std::string_view id = event.id.chosen(); !id.empty()) {
    move_text(id);
    event.id = EventIdView(id);
  }
}

}  // namespace

RecordedEvent::RecordedEvent(const EventView& event) : EventView(event) {
  auto room = std::make_unique_for_overwrite<char[]>(borrowed_bytes(event));
  move_borrowed(*this, room.get());
  bytes_ = std::move(room);
}

const EventView& EventBuffer::add(const EventView& event) {
  const std::size_t size = borrowed_bytes(event);
  bytes_ += size;
  EventView& copy = events_.emplace_back(event);
  move_borrowed(copy, arena_.allocate(size));
  return copy;
}

void EventBuffer::clear() {
  events_.clear();
  arena_.clear();
  bytes_ = 0;
}

}  // namespace stela
