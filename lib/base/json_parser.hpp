#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <stela/base/event.hpp>
#include <stela/base/result.hpp>

namespace stela {

enum class JsonKind { null, boolean, number, string, array, object };

/// "a number", "an object" and so on, for messages.
std::string_view describe(JsonKind kind);

struct JsonMember {
  std::string_view name{};
  JsonKind kind = JsonKind::null;
  /// The value as it was written, so a number has all its digits.
  std::string_view json{};
  /// A string's text, without quotes and escapes. Otherwise the same as `json`.
  std::string_view text{};
  /// How many of the members that follow lie inside this one.
  std::size_t descendants = 0;
};

/// Checks JSON against RFC 8259, with numbers of any length. Half a surrogate pair is an error,
/// since it has no UTF-8. One thread at a time may use a parser.
class JsonParser {
 public:
  explicit JsonParser(std::size_t max_depth = limits::json_depth);
  JsonParser(const JsonParser&) = delete;
  JsonParser& operator=(const JsonParser&) = delete;
  ~JsonParser();

  /// Whether `json` is exactly one value.
  Result<void> check(std::string_view json);

  /// Checks that `json` is one object, and lists its members in their order, each followed by those
  /// of its own object, down to `levels`. They are valid until the parser's next call.
  Result<std::span<const JsonMember>> members(std::string_view json, std::size_t levels = 1);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

bool is_utf8(std::string_view text);

/// Sets `out` to valid `json` without the white space between its tokens.
void minify_json(std::string_view json, std::string& out);

}  // namespace stela
