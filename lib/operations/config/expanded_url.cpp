#include "operations/config/expanded_url.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <stela/broker.hpp>

#include "base/errors.hpp"
#include "base/percent.hpp"

namespace stela::config {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '_';
  });
}

/// Whether what stands between these is data, in which a URL's signs must mean nothing.
bool needs_encoding(std::string_view before, std::string_view after) {
  const std::size_t slashes = before.find("://");
  if (slashes == npos) return false;
  before.remove_prefix(slashes + 3);
  const std::size_t parameters = before.find_first_of("?#");
  if (parameters != npos) return before.find('=', before.find_last_of("?#&")) != npos;
  return before.find('/') == npos && after.find('@') < after.find_first_of("/?#");
}

std::string encoded(std::string_view value) {
  std::string text;
  append_percent_encoded(text, value, [](unsigned char byte) {
    return !absl::ascii_isalnum(byte) && byte != '-' && byte != '.' && byte != '_' && byte != '~';
  });
  return text;
}

}  // namespace

Result<ExpandedUrl> ExpandedUrl::from(const std::string& pattern) {
  ExpandedUrl url;
  std::vector<std::string> missing;
  std::string_view rest = pattern;
  for (std::size_t start = rest.find("${"); start != npos; start = rest.find("${")) {
    const std::size_t end = rest.find('}', start);
    const std::string name(rest.substr(start + 2, end - start - 2));
    if (end == npos || !is_variable_name(name)) {
      return Error{ErrorCode::bad_input, "after ${ must come a variable's name and }"};
    }
    url.text_.append(rest.substr(0, start));
    rest.remove_prefix(end + 1);
    const Result<std::string> value = Secret::from_env(name).reveal();
    if (!value) {
      missing.push_back(value.error().message);
      continue;
    }
    const std::string inserted = needs_encoding(url.text_, rest) ? encoded(*value) : *value;
    url.text_ += inserted;
    url.values_.emplace_back(*value, "${" + name + '}');
    url.values_.emplace_back(inserted, "${" + name + '}');
  }
  if (!missing.empty()) return make_error(ErrorCode::bad_input, "{}", fmt::join(missing, "; "));
  url.text_.append(rest);
  return url;
}

Error ExpandedUrl::conceal(Error error) const {
  absl::StrReplaceAll(values_, &error.message);
  return error;
}

}  // namespace stela::config
