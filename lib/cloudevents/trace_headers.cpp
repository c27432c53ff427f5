#include "cloudevents/trace_headers.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "base/strings.hpp"
#include "base/text.hpp"

namespace stela {
namespace {

/// Many servers refuse a request whose headers pass 8 KiB.
constexpr std::size_t longest_value = 2048;

constexpr std::array<ContextView::Field, 3> trace_fields{{
    {"traceparent", &ContextView::traceparent},
    {"tracestate", &ContextView::tracestate},
    {"baggage", &ContextView::baggage},
}};

/// A later version may have more after the four fields.
bool is_traceparent(std::string_view text) {
  constexpr std::string_view form = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
  return std::ranges::equal(text.substr(0, form.size()), form, [](char letter, char wanted) {
    return wanted == '-' ? letter == '-' : is_digit(letter) || (letter >= 'a' && letter <= 'f');
  });
}

bool fits_header(const ContextView::Field& field, std::string_view value) {
  return !trimmed(value).empty() && value.size() <= longest_value &&
         std::ranges::all_of(value, absl::ascii_isprint) &&
         (field.member != &ContextView::traceparent || is_traceparent(value));
}

}  // namespace

void TraceHeaders::add(std::vector<Header>& headers, const ContextView& context) {
  for (std::size_t index = 0; index < trace_fields.size(); ++index) {
    const ContextView::Field& field = trace_fields[index];
    // Copied, since a zero byte must follow it.
    if (const std::string_view value = context.*field.member; fits_header(field, value)) {
      headers.push_back({field.name, values_[index].assign(value)});
    }
  }
}

void adopt_trace_headers(ContextView& context, std::span<const Header> headers) {
  if (!context.traceparent.empty()) return;
  for (const ContextView::Field& field : trace_fields) {
    const auto found = std::ranges::find_if(headers, [&](const Header& header) {
      return absl::EqualsIgnoreCase(to_absl(header.name), to_absl(field.name));
    });
    std::string_view& value = context.*field.member;
    if (value.empty() && found != headers.end() && fits_header(field, found->value)) {
      value = found->value;
    }
    if (context.traceparent.empty()) return;
  }
}

}  // namespace stela
