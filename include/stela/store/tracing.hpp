#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <stela/base/event.hpp>
#include <stela/store/store.hpp>

namespace stela {

/// The values of the W3C headers of these names. Empty ones are unset.
struct TraceContext {
  std::string traceparent{};
  std::string tracestate{};
  std::string baggage{};

  friend bool operator==(const TraceContext&, const TraceContext&) = default;
};

enum class SpanKind {
  commit,   ///< A commit with events, from the call to its outcome.
  publish,  ///< One attempt of a relay or replay to send one event.
  handle,   ///< One call of a subscription's or consumer's handler, with its commit.
};

/// What is about to happen. It is borrowed until `Tracer::start` returns.
struct SpanStart {
  SpanKind kind;
  /// The commit's first stream, the topic, or the name of the subscription or inbox.
  std::string_view name;
  /// What the event carries. In a commit, that is from the caller's context.
  const TraceContext& parent;
  /// Null in a commit.
  const EventView* event = nullptr;
  std::uint32_t attempt = 1;
};

class TraceSpan {
 public:
  virtual ~TraceSpan() = default;

  /// Called once, at the start. `context` holds the parent's, and what is left in it travels on: it
  /// is stored with the commit's events, sent with the message, or stamped on what the handler
  /// appends.
  virtual void inject(TraceContext& /*context*/) {}

  /// Called once. `error` is empty after a success. Only the span of an asynchronous commit ends on
  /// another thread than it started on.
  virtual void end(std::string_view error) = 0;
};

/// Connects a store to a tracing library. Any thread may call it. An exception from it or its spans
/// is logged, and the work goes on.
class Tracer {
 public:
  virtual ~Tracer() = default;

  /// With null, the parent's context travels on unchanged, as it does without a tracer.
  virtual std::unique_ptr<TraceSpan> start(const SpanStart& what) = 0;
};

/// For the whole store, from now on. Null removes it.
void set_tracer(const Store& store, std::shared_ptr<Tracer> tracer);

}  // namespace stela
