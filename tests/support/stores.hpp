#pragma once

#include <string>
#include <vector>

#include <stela/store/store.hpp>

#include "support/testing.hpp"

namespace stela::testing {

/// Small enough that a few megabytes of events span flushes and reused log files.
inline constexpr std::size_t small_budget = 8 << 20;

inline Store open_store(const TempFolder& folder, StoreOptions options = {}) {
  return Store::open(folder.path(), std::move(options)).value();
}

inline Event event_with(std::string data) { return {.type = "Happened", .data = std::move(data)}; }

inline std::vector<RecordedEvent> events_of(const Store& store, const ReadAll& selection = {}) {
  std::vector<RecordedEvent> events;
  store.read_all(selection, [&](const EventView& event) { events.emplace_back(event); }).value();
  return events;
}

inline std::vector<RecordedEvent> events_in(const Store& store, std::string_view stream,
                                            const ReadStream& selection = {}) {
  std::vector<RecordedEvent> events;
  store.read(stream, selection, [&](const EventView& event) { events.emplace_back(event); })
      .value();
  return events;
}

using Texts = std::vector<std::string>;

inline Texts payloads(const std::vector<RecordedEvent>& events) {
  Texts texts;
  for (const EventView& event : events) texts.emplace_back(event.data);
  return texts;
}

}  // namespace stela::testing
