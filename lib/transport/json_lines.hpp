#pragma once

#include <span>
#include <string>

#include <stela/cloudevents/cloudevents.hpp>
#include <stela/transport/transport.hpp>

// What the file and stdout transports share.
namespace stela::json_lines {

/// Large, because each batch costs a sync.
inline constexpr BatchLimits limits{.max_events = 8192, .max_bytes = 4 << 20, .keeps_order = true};

inline void render(std::span<const Message> batch, std::string& lines) {
  lines.clear();
  for (const Message& message : batch) {
    write_cloudevent(lines, message.event);
    lines.push_back('\n');
  }
}

inline void set_outcomes(std::span<Message> batch, const Outcome& outcome) {
  for (Message& message : batch) message.outcome = outcome;
}

}  // namespace stela::json_lines
