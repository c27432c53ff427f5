#include "operations/config/values.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/event_rules.hpp"
#include "base/text.hpp"
#include "operations/argument_kinds.hpp"

namespace stela::config {
namespace {

template <class Value>
using Choice = std::pair<std::string_view, Value>;

template <class Value>
Result<Value> either(const std::string& text, Choice<Value> one, Choice<Value> other) {
  if (text == one.first) return one.second;
  if (text == other.first) return other.second;
  return make_error(ErrorCode::bad_input, "{} is neither {} nor {}", excerpt(text), one.first,
                    other.first);
}

}  // namespace

Result<bool> flag(const std::string& text) {
  return either<bool>(text, {"true", true}, {"false", false});
}

Result<std::uint64_t> bytes(const std::string& text) {
  constexpr std::array<Choice<std::uint64_t>, 8> units{{{"", 1},
                                                        {"B", 1},
                                                        {"kB", 1000},
                                                        {"MB", 1'000'000},
                                                        {"GB", 1'000'000'000},
                                                        {"KiB", 1 << 10},
                                                        {"MiB", 1 << 20},
                                                        {"GiB", 1 << 30}}};
  const std::string_view whole = text;
  const std::size_t digits = std::ranges::find_if_not(text, is_digit) - text.begin();
  const auto count = parse_number<std::uint64_t>(whole.substr(0, digits));
  const auto* unit =
      std::ranges::find(units, trimmed(whole.substr(digits)), &Choice<std::uint64_t>::first);
  if (count && unit != units.end() && *count <= INT64_MAX / unit->second) {
    return *count * unit->second;
  }
  return make_error(ErrorCode::bad_input, "{} is not a size such as 64KiB, 256MiB or 10GB",
                    excerpt(text));
}

Result<std::chrono::milliseconds> positive_duration(const std::string& text) {
  const std::chrono::milliseconds duration = STELA_TRY(argument::duration(text));
  if (duration.count() > 0) return duration;
  return make_error(ErrorCode::bad_input, "must be longer than 0");
}

Result<std::string> stored_name(const std::string& text) {
  STELA_TRY(check_name("value", text));
  return text;
}

Result<Durability> durability(const std::string& text) {
  return either<Durability>(text, {"durable", Durability::durable},
                            {"buffered", Durability::buffered});
}

Result<Ordering> ordering(const std::string& text) {
  return either<Ordering>(text, {"per_stream", Ordering::per_stream}, {"none", Ordering::none});
}

Result<Start> start(const std::string& text) {
  if (text == "beginning") return FromBeginning{};
  if (Result<Start> parsed = argument::start(text)) return parsed;
  return make_error(ErrorCode::bad_input, "{} is not beginning, now, a position or a time",
                    excerpt(text));
}

}  // namespace stela::config
