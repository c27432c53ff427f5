#include "delivery/shaper.hpp"

#include <algorithm>
#include <tuple>

#include <stela/schema/schema.hpp>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "transport/notices.hpp"

namespace stela::delivery {
namespace {

bool is_accepted(const Outcome& outcome) { return outcome.verdict == Verdict::accepted; }

}  // namespace

void Shaper::shape(Window& window) {
  window.fault.reset();
  made_.clear();
  std::vector<Parcel>& parcels = window.parcels;
  const auto is_current = [&](const Parcel& parcel) {
    return options_.upcasters.is_current(*parcel.event);
  };
  auto rest = admitted_.end();
  if (options_.filter || options_.translate || options_.payloads != PayloadFormat::stored ||
      window.solo || (!window.lanes.empty() && std::ranges::any_of(parcels, &Parcel::skipped)) ||
      !(options_.upcasters.empty() || std::ranges::all_of(parcels, is_current))) {
    window.translated.clear();
    admitted_.swap(parcels);
    parcels.clear();
    for (rest = admitted_.begin(); rest != admitted_.end(); ++rest) {
      const std::size_t before = parcels.size();
      const bool has_enough = window.solo || window.translated.bytes() >= window.max_bytes;
      if (has_enough && before != 0) break;
      if (rest->skipped) {
        add_notice(*rest->event, window);
      } else if (Outcome outcome = add_stored(*rest->event, window); !is_accepted(outcome)) {
        // The events before it go first; it fails once it leads a window.
        parcels.resize(before);
        if (parcels.empty()) window.fault = std::move(outcome);
        break;
      }
    }
  }
  window.sendable = parcels.size();
  // Only now do the new events stay in place.
  for (const auto [parcel, event] : made_) {
    if (parcel < parcels.size()) parcels[parcel].event = &window.translated.events()[event];
  }
  for (Parcel& parcel : parcels) {
    if (!parcel.skipped) parcel.topic = topic_of(*parcel.event);
  }
  parcels.insert(parcels.end(), rest, admitted_.end());
}

bool Shaper::leaves_out(const EventView& event) const {
  try {
    return std::ranges::all_of(options_.upcasters.upcast(event).value(), [&](const auto& current) {
      return (options_.filter && !options_.filter(current)) ||
             (options_.translate && options_.translate(current).empty());
    });
  } catch (...) {
    return false;
  }
}

void Shaper::add_notice(const EventView& event, Window& window) {
  const Event notice = notice_for(event, skipped_type);
  EventView place = event;
  place.context = {.tenant = event.context.tenant};
  std::ignore = add_message(viewer_.view(notice, place), false, window);
  window.parcels.back() = {.topic = topic_of(event), .skipped = true};
}

Outcome Shaper::add_stored(const EventView& event, Window& window) {
  if (options_.upcasters.is_current(event)) return add_current(event, true, window);
  const auto events = options_.upcasters.upcast(event);
  if (!events) return Outcome::failed(events.error().message);
  for (const EventView& current : *events) {
    if (Outcome outcome = add_current(current, false, window); !is_accepted(outcome))
      return outcome;
  }
  return Outcome::accepted();
}

Outcome Shaper::add_current(const EventView& event, bool is_stored, Window& window) {
  std::string_view stage = "filter";
  try {
    if (options_.filter && !options_.filter(event)) return Outcome::accepted();
    stage = "translation";
    if (options_.translate) return add_translations(event, window);
  } catch (...) {
    return Outcome::failed(fmt::format("the {} threw: {}", stage, current_exception_text()));
  }
  return add_message(event, is_stored, window);
}

Outcome Shaper::add_translations(const EventView& event, Window& window) {
  std::vector<Event> translations = options_.translate(event);
  for (const Event& translation : translations) {
    if (const auto valid = check_event(translation); !valid) {
      return Outcome::unsendable("the translation is invalid: " + valid.error().message);
    }
  }
  derive_ids(translations, event.id);
  for (const Event& translation : translations) {
    Outcome outcome = add_message(viewer_.view(translation, event), false, window);
    if (!is_accepted(outcome)) return outcome;
  }
  return Outcome::accepted();
}

Outcome Shaper::add_message(const EventView& event, bool is_stored, Window& window) {
  if (options_.payloads == PayloadFormat::json && event.content_type == flatbuffers_content_type) {
    const auto shown = catalog_.value().as_json(event);
    return shown ? add_message(*shown, false, window) : Outcome::failed(shown.error().message);
  }
  if (!is_stored) {
    made_.push_back({window.parcels.size(), window.translated.events().size()});
    window.translated.add(event);
  }
  window.parcels.push_back({is_stored ? &event : nullptr});
  return Outcome::accepted();
}

std::string_view Shaper::topic_of(const EventView& event) const {
  if (options_.topics.empty()) return default_topic_;
  const auto chosen = options_.topics.find(event.type);
  return chosen == options_.topics.end() ? default_topic_ : chosen->second;
}

}  // namespace stela::delivery
