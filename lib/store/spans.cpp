#include "store/spans.hpp"

#include "base/event_rules.hpp"
#include "base/guarded.hpp"
#include "store/engine.hpp"

namespace stela {
namespace {

void lend(const TraceContext& trace, ContextView& context) {
  context.traceparent = trace.traceparent;
  context.tracestate = trace.tracestate;
  context.baggage = trace.baggage;
}

}  // namespace

TracerSlot& TracerSlot::of(const Store& store) { return Engine::of(store).tracer(); }

void set_tracer(const Store& store, std::shared_ptr<Tracer> tracer) {
  TracerSlot::of(store).set(std::move(tracer));
}

OpenSpan::OpenSpan(std::shared_ptr<Tracer> tracer, SpanKind kind, std::string_view name,
                   const ContextView& carried, const EventView* event, std::uint32_t attempt)
    : tracer_(std::move(tracer)),
      parent_{std::string(carried.traceparent), std::string(carried.tracestate),
              std::string(carried.baggage)},
      onward_(parent_) {
  call_guarded("the tracer", [&] {
    span_ = tracer_->start({kind, name, parent_, event, attempt});
    if (!span_) return;
    TraceContext injected = parent_;
    span_->inject(injected);
    ContextView context;
    lend(injected, context);
    if (const auto valid = check_context(context); !valid) {
      log(LogLevel::error, located("ignoring the tracer's context", valid.error()).message);
    } else {
      onward_ = std::move(injected);
    }
  });
}

void OpenSpan::stamp(ContextView& context) const {
  if (context.traceparent == parent_.traceparent && context.tracestate == parent_.tracestate &&
      context.baggage == parent_.baggage) {
    lend(onward_, context);
  }
}

void OpenSpan::end(std::string_view error) {
  if (const auto span = std::move(span_)) call_guarded("a span", [&] { span->end(error); });
}

}  // namespace stela
