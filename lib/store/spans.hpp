#pragma once

#include <memory>
#include <string_view>

#include <stela/store/tracing.hpp>

#include "store/tracer_slot.hpp"

namespace stela {

/// A span of the user's tracer, whose exceptions and malformed contexts it keeps from the caller.
class OpenSpan {
 public:
  /// `carried` has the parent's trace context.
  OpenSpan(std::shared_ptr<Tracer> tracer, SpanKind kind, std::string_view name,
           const ContextView& carried, const EventView* event = nullptr, std::uint32_t attempt = 1);
  OpenSpan(OpenSpan&&) = default;
  OpenSpan& operator=(OpenSpan&&) = delete;
  ~OpenSpan() { end("its outcome is unknown"); }

  /// Whether another context than the parent's is to travel on.
  bool redirects() const { return onward_ != parent_; }
  /// Makes `context` borrow the onward trace context, if it has the parent's.
  void stamp(ContextView& context) const;

  /// Later calls do nothing.
  void end(std::string_view error);

 private:
  std::shared_ptr<Tracer> tracer_;
  std::unique_ptr<TraceSpan> span_;
  TraceContext parent_;
  TraceContext onward_;
};

/// While one lives, this thread's commits have no spans: they copy events that must stay as they
/// are.
class Untraced {
 public:
  Untraced() { ++depth; }
  Untraced(const Untraced&) = delete;
  Untraced& operator=(const Untraced&) = delete;
  ~Untraced() { --depth; }

  static bool is_in_effect() { return depth > 0; }

 private:
  static inline thread_local int depth = 0;
};

}  // namespace stela
