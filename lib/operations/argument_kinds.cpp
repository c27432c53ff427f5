#include "operations/argument_kinds.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/time_text.hpp"

namespace stela::argument {
namespace {

Error refuse(std::string_view text, std::string_view wanted) {
  return make_error(ErrorCode::bad_input, "{} is not {}", excerpt(text), wanted);
}

}  // namespace

Result<std::string> any_text(const std::string& text) { return text; }

Result<std::string> name(const std::string& text) {
  if (text.empty()) return make_error(ErrorCode::bad_input, "the value is empty");
  return text;
}

Result<std::uint64_t> number(const std::string& text) {
  if (const auto parsed = parse_number<std::uint64_t>(text)) return *parsed;
  return refuse(text, "a whole number from 0 up");
}

Result<std::uint32_t> ordinal(const std::string& text) {
  if (const std::uint32_t parsed = parse_number<std::uint32_t>(text).value_or(0)) return parsed;
  return refuse(text, "a whole number from 1 up");
}

Result<Time> time(const std::string& text) {
  return parse_time(text, std::chrono::system_clock::now());
}

Result<Time> time_bound(const std::string& text) {
  Result<Time> bound = time(text);
  if (bound || bound.error().code != ErrorCode::limit_exceeded) return bound;
  return text < "2000" ? Time::min() : Time::max();
}

Result<std::chrono::milliseconds> duration(const std::string& text) {
  return std::chrono::ceil<std::chrono::milliseconds>(STELA_TRY(parse_duration(text)));
}

Result<Expect> expected_version(const std::string& text) {
  if (text == "any") return Expect::any;
  if (text == "exists") return Expect::exists;
  if (const auto version = parse_number<std::uint64_t>(text)) return Expect(*version);
  return refuse(text, R"(a version, "exists" or "any")");
}

Result<PayloadFormat> payload_format(const std::string& text) {
  if (text == "stored") return PayloadFormat::stored;
  if (text == "json") return PayloadFormat::json;
  return make_error(ErrorCode::bad_input, "{} is neither stored nor json", excerpt(text));
}

Result<Start> start(const std::string& text) {
  if (text == "now") return FromNow{};
  if (const auto position = parse_number<std::uint64_t>(text)) return Position(*position);
  return STELA_TRY(time(text));
}

}  // namespace stela::argument
