#pragma once

#include <memory>
#include <span>

#include <stela/store/tracing.hpp>
#include <stela/transport/transport.hpp>

namespace stela::delivery {

/// What a span ends with: empty only for an acceptance.
std::string_view span_error(const Outcome& outcome);

/// Has `send` set the outcomes of `batch`, with a span around each message, whose context it takes.
void send_traced(const std::shared_ptr<Tracer>& tracer, std::span<Message> batch,
                 Visitor<std::span<Message>> send);

}  // namespace stela::delivery
