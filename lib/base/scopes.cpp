#include "base/scopes.hpp"

#include <stela/base/event.hpp>

namespace stela {
namespace {

thread_local const ContextScope* innermost = nullptr;

Context context_after(const EventView& cause) {
  auto context = convert_context<Context>(cause.context);
  context.causation_id = cause.id.str();
  if (context.correlation_id.empty()) context.correlation_id = context.causation_id;
  return context;
}

Context within_scope(Context given) {
  return innermost == nullptr ? std::move(given)
                              : convert_context<Context>(Scopes::completed(given));
}

}  // namespace

ContextScope::ContextScope(Context context)
    : ContextScope(within_scope(std::move(context)), nullptr) {}

ContextScope::ContextScope(std::optional<Context> context, const EventView* cause)
    : context_(std::move(context)), cause_(cause), outer_(std::exchange(innermost, this)) {}

ContextScope::~ContextScope() { innermost = outer_; }

const Context& current_context() {
  static const Context none;
  return innermost != nullptr ? *Scopes::context() : none;
}

const Context* Scopes::context() {
  if (innermost == nullptr) return nullptr;
  if (!innermost->context_) innermost->context_ = context_after(*innermost->cause_);
  return &*innermost->context_;
}

std::string_view Scopes::tenant() {
  if (innermost == nullptr) return {};
  return innermost->cause_ != nullptr ? innermost->cause_->context.tenant
                                      : innermost->context_->tenant;
}

ContextView Scopes::completed(const Context& given) {
  auto view = convert_context<ContextView>(given);
  if (const Context* scoped = context()) {
    for (std::size_t index = 0; index < Context::fields.size(); ++index) {
      std::string_view& field = view.*ContextView::fields[index].member;
      if (field.empty()) field = scoped->*Context::fields[index].member;
    }
  }
  return view;
}

}  // namespace stela
