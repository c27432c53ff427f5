#include <stela/base/event.hpp>

#include "base/uuid.hpp"

namespace stela {

std::string EventIdView::str() const {
  std::string text;
  append_to(text);
  return text;
}

void EventIdView::append_to(std::string& out) const {
  if (high_ == 0) {
    out.append(chosen_);
  } else {
    Uuid{high_, low_}.append_to(out);
  }
}

bool EventIdView::operator==(const EventIdView& other) const {
  if (high_ == 0 && other.high_ == 0) return chosen_ == other.chosen_;
  const auto as_uuid = [](const EventIdView& id) {
    return id.high_ == 0 ? Uuid::parse(id.chosen_) : Uuid{id.high_, id.low_};
  };
  return as_uuid(*this) == as_uuid(other);
}

}  // namespace stela
