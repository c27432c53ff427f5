#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "cloudevents/binding.hpp"

// Proxies and instrumented clients know W3C's own headers, and not a CloudEvent's attributes.
namespace stela {

class TraceHeaders {
 public:
  /// Adds those that any protocol can carry. They borrow from this until the next call.
  void add(std::vector<Header>& headers, const ContextView& context);

 private:
  std::array<std::string, 3> values_;
};

/// Gives a context without a `traceparent` the trace that the headers have, if that is well formed.
void adopt_trace_headers(ContextView& context, std::span<const Header> headers);

}  // namespace stela
