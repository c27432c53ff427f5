#include "delivery/shaper.hpp"

#include <exception>

#include <fmt/core.h>

#include "base/event_rules.hpp"

namespace stela::delivery {

std::string current_exception_text() {
  try {
    throw;
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception that is no std::exception";
  }
}

void Shaper::shape(Window& window) {
  window.fault.reset();
  std::vector<Parcel>& parcels = window.parcels;
  auto rest = admitted_.end();
  if (options_.filter || options_.translate || window.solo) {
    window.translated.clear();
    admitted_.swap(parcels);
    parcels.clear();
    for (rest = admitted_.begin(); rest != admitted_.end(); ++rest) {
      const bool has_enough = window.solo || window.translated.bytes() >= window.max_bytes;
      if (has_enough && !parcels.empty()) break;
      if (Outcome outcome = add_messages(*rest->event, window);
          outcome.verdict != Verdict::accepted) {
        // The events before it go first; it fails once it leads a window.
        if (parcels.empty()) window.fault = std::move(outcome);
        break;
      }
    }
  }
  window.sendable = parcels.size();
  for (std::size_t index = 0; index < parcels.size(); ++index) {
    // Only now do the translated events stay in place.
    if (options_.translate) parcels[index].event = &window.translated.events()[index];
    parcels[index].topic = topic_of(*parcels[index].event);
  }
  parcels.insert(parcels.end(), rest, admitted_.end());
}

bool Shaper::leaves_out(const EventView& event) const {
  try {
    return (options_.filter && !options_.filter(event)) ||
           (options_.translate && options_.translate(event).empty());
  } catch (...) {
    return false;
  }
}

Outcome Shaper::add_messages(const EventView& event, Window& window) {
  std::string_view stage = "filter";
  try {
    if (options_.filter && !options_.filter(event)) return Outcome::accepted();
    stage = "translation";
    if (options_.translate) return add_translations(event, window);
  } catch (...) {
    return Outcome::failed(fmt::format("the {} threw: {}", stage, current_exception_text()));
  }
  window.parcels.push_back({&event});
  return Outcome::accepted();
}

Outcome Shaper::add_translations(const EventView& event, Window& window) {
  std::vector<Event> translations = options_.translate(event);
  for (const Event& translation : translations) {
    if (const auto valid = check_event(translation); !valid) {
      return Outcome::unsendable("the translation is invalid: " + valid.error().message);
    }
  }
  std::size_t number = 0;
  for (Event& translation : translations) {
    ++number;
    if (translation.id.empty()) translation.id = fmt::format("{}#{}", event.id.str(), number);
    window.translated.add(viewer_.view(translation, event));
    window.parcels.emplace_back();
  }
  return Outcome::accepted();
}

std::string_view Shaper::topic_of(const EventView& event) const {
  if (options_.topics.empty()) return default_topic_;
  const auto chosen = options_.topics.find(event.type);
  return chosen == options_.topics.end() ? default_topic_ : chosen->second;
}

}  // namespace stela::delivery
