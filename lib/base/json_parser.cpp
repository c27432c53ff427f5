#include "base/json_parser.hpp"

#include <cstring>
#include <vector>

#include <simdjson.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace stela {
namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

/// simdjson checks a number only by converting it, which fails for long ones. `token` lies in the
/// padded copy, so the byte after it can be read.
bool is_number(std::string_view token) {
  const char* next = token.data();
  const auto take = [&](char letter) {
    if (*next != letter) return false;
    ++next;
    return true;
  };
  const auto take_digits = [&] {
    const char* start = next;
    while (is_digit(*next)) ++next;
    return next != start;
  };
  take('-');
  if (!take('0') && !take_digits()) return false;
  if (take('.') && !take_digits()) return false;
  if (take('e') || take('E')) {
    if (!take('+')) take('-');
    if (!take_digits()) return false;
  }
  return next == token.data() + token.size();
}

std::string_view explain(error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR: return "it is not UTF-8";
    case simdjson::UNCLOSED_STRING: return "a string is not closed";
    case simdjson::UNESCAPED_CHARS: return "a string has a raw control character or is not closed";
    case simdjson::STRING_ERROR: return "a string has a bad escape or half a surrogate pair";
    case simdjson::EMPTY: return "it is empty";
    case simdjson::TRAILING_CONTENT: return "more follows the first value";
    default: return "a value, quote, comma, colon or bracket is missing or out of place";
  }
}

}  // namespace

/// Visits every value, because simdjson's On-Demand parser checks only those that are visited.
class JsonParser::Walk {
 public:
  explicit Walk(std::size_t max_depth) : max_depth_(max_depth) {}

  Result<JsonKind> run(std::string_view json, std::size_t levels) {
    members_.clear();
    has_escapes_ = json.find('\\') != std::string_view::npos;
    JsonMember root;
    const error_code error = document(json, levels, root);
    if (error == simdjson::SUCCESS) return root.kind;
    if (error == simdjson::DEPTH_ERROR) {
      return make_error(ErrorCode::limit_exceeded, "JSON is nested deeper than the limit of {}",
                        limits::json_depth);
    }
    if (error == simdjson::INCORRECT_TYPE) {
      return make_error(ErrorCode::bad_input, "invalid JSON: {} is not a value", excerpt(stray_));
    }
    return make_error(ErrorCode::bad_input, "invalid JSON: {}", explain(error));
  }

  std::span<const JsonMember> members() const { return members_; }

 private:
  error_code document(std::string_view json, std::size_t levels, JsonMember& root) {
    // simdjson needs a padded copy. Brackets around it let a lone scalar be read like any value.
    const std::size_t size = json.size() + 2;
    if (copy_.size() < size + simdjson::SIMDJSON_PADDING) {
      copy_.resize(size + simdjson::SIMDJSON_PADDING);
    }
    copy_[0] = '[';
    json.copy(copy_.data() + 1, json.size());
    copy_[size - 1] = ']';
    // With too few closing brackets the parser reads this byte, and a stale comma would lead it on.
    copy_[size] = '\0';

    ondemand::document document;
    SIMDJSON_TRY(parser_.iterate(copy_.data(), size, copy_.size()).get(document));
    ondemand::array wrapper;
    SIMDJSON_TRY(document.get_array().get(wrapper));
    bool empty = true;
    for (auto element : wrapper) {
      ondemand::value only;
      SIMDJSON_TRY(element.get(only));
      if (!std::exchange(empty, false)) return simdjson::TRAILING_CONTENT;
      SIMDJSON_TRY(value(only, 0, levels, root));
    }
    if (document.current_location().error() == simdjson::SUCCESS) return simdjson::TRAILING_CONTENT;
    return empty ? simdjson::EMPTY : simdjson::SUCCESS;
  }

  [[gnu::always_inline]] error_code value(ondemand::value& value, std::size_t depth,
                                          std::size_t levels, JsonMember& found) {
    const std::string_view token = trimmed(value.raw_json_token());
    found.json = found.text = token;
    switch (*token.data()) {
      case '"':
        found.kind = JsonKind::string;
        if (has_escapes_) return value.get_string().get(found.text);
        found.text = {token.data() + 1, token.size() - 2};
        return value.get_raw_json_string().error();
      case '{': found.kind = JsonKind::object; return object(value, depth + 1, levels);
      case '[': found.kind = JsonKind::array; return array(value, depth + 1);
      case 't':
      case 'f':
        found.kind = JsonKind::boolean;
        return token == "true" || token == "false" ? simdjson::SUCCESS : stray(token);
      case 'n':
        found.kind = JsonKind::null;
        return token == "null" ? simdjson::SUCCESS : stray(token);
      default:
        found.kind = JsonKind::number;
        return is_number(token) ? simdjson::SUCCESS : stray(token);
    }
  }

  error_code stray(std::string_view token) {
    stray_ = token;
    return token.find_first_of(",:]}") == 0 ? simdjson::TAPE_ERROR : simdjson::INCORRECT_TYPE;
  }

  error_code array(ondemand::value& container, std::size_t depth) {
    if (depth > max_depth_) return simdjson::DEPTH_ERROR;
    ondemand::array elements;
    SIMDJSON_TRY(container.get_array().get(elements));
    for (auto element : elements) {
      SIMDJSON_TRY(element.error());
      JsonMember unlisted;
      SIMDJSON_TRY(value(element.value_unsafe(), depth, 0, unlisted));
    }
    return simdjson::SUCCESS;
  }

  error_code object(ondemand::value& container, std::size_t depth, std::size_t levels) {
    if (depth > max_depth_) return simdjson::DEPTH_ERROR;
    ondemand::object fields;
    SIMDJSON_TRY(container.get_object().get(fields));
    for (auto next : fields) {
      SIMDJSON_TRY(next.error());
      ondemand::field& field = next.value_unsafe();
      JsonMember member;
      if (has_escapes_) SIMDJSON_TRY(field.unescaped_key().get(member.name));
      if (levels == 0) {
        SIMDJSON_TRY(value(field.value(), depth, 0, member));
      } else {
        SIMDJSON_TRY(listed(field, depth, levels, member));
      }
    }
    return simdjson::SUCCESS;
  }

  error_code listed(ondemand::field& field, std::size_t depth, std::size_t levels,
                    JsonMember& member) {
    if (!has_escapes_) member.name = {field.key().raw(), std::strchr(field.key().raw(), '"')};
    const std::size_t index = members_.size();
    members_.emplace_back();
    SIMDJSON_TRY(value(field.value(), depth, levels - 1, member));
    if (member.kind == JsonKind::object || member.kind == JsonKind::array) {
      const char* end = nullptr;
      SIMDJSON_TRY(field.value().current_location().get(end));
      member.json = member.text = trimmed({member.json.data(), end});
    }
    member.descendants = members_.size() - index - 1;
    members_[index] = member;
    return simdjson::SUCCESS;
  }

  std::size_t max_depth_;
  ondemand::parser parser_;
  std::string copy_;
  /// Without any, simdjson's first pass has checked the strings in full.
  bool has_escapes_ = false;
  /// The word that stood in place of a value.
  std::string_view stray_;
  std::vector<JsonMember> members_;
};

JsonParser::JsonParser(std::size_t max_depth) : walk_(std::make_unique<Walk>(max_depth)) {}

JsonParser::~JsonParser() = default;

Result<void> JsonParser::check(std::string_view json) {
  STELA_TRY(walk_->run(json, 0));
  return {};
}

Result<std::span<const JsonMember>> JsonParser::members(std::string_view json, std::size_t levels) {
  const JsonKind kind = STELA_TRY(walk_->run(json, levels));
  if (kind == JsonKind::object) return walk_->members();
  return make_error(ErrorCode::bad_input, "expected a JSON object, but found {}", describe(kind));
}

std::string_view describe(JsonKind kind) {
  switch (kind) {
    case JsonKind::null: return "null";
    case JsonKind::boolean: return "a boolean";
    case JsonKind::number: return "a number";
    case JsonKind::string: return "a string";
    case JsonKind::array: return "an array";
    case JsonKind::object: return "an object";
  }
  return "a value";
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

void minify_json(std::string_view json, std::string& out) {
  out.resize(json.size() + simdjson::SIMDJSON_PADDING);
  std::size_t size = 0;
  STELA_ASSERT(simdjson::minify(json.data(), json.size(), out.data(), size) == simdjson::SUCCESS);
  out.resize(size);
}

}  // namespace stela
