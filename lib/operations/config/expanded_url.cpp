#include "operations/config/expanded_url.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stela/base/broker.hpp>

#include "base/errors.hpp"
#include "base/percent.hpp"
#include "base/strings.hpp"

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

/// A broker's code quotes the parts of a URL as they were written, or decoded.
bool is_part_of(std::string_view url, std::string_view part) {
  std::string decoded;
  append_percent_decoded(decoded, url);
  return url.find(part) != npos || decoded.find(part) != npos;
}

}  // namespace

Result<ExpandedUrl> ExpandedUrl::from(const std::string& pattern) {
  ExpandedUrl url;
  url.pattern_ = pattern;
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
    url.names_ += (url.names_.empty() ? "${" : " or ${") + name + '}';
    url.values_.emplace_back(*value, "${" + name + '}');
    url.values_.emplace_back(inserted, "${" + name + '}');
  }
  if (!missing.empty()) return make_error(ErrorCode::bad_input, "{}", fmt::join(missing, "; "));
  url.text_.append(rest);
  return url;
}

Error ExpandedUrl::conceal(Error error) const {
  std::string concealed;
  std::string_view rest = error.message;
  const auto pass = [&](std::size_t size) {
    concealed += absl::StrReplaceAll(to_absl(rest.substr(0, size)), values_);
    rest.remove_prefix(std::min(size, rest.size()));
  };
  for (std::size_t open = rest.find('"'); open != npos; open = rest.find('"')) {
    // The farthest first, since a value may have quotation marks of its own.
    std::size_t close = rest.rfind('"');
    while (close > open && !is_from_variable(rest.substr(open + 1, close - open - 1))) {
      close = rest.rfind('"', close - 1);
    }
    if (close == open) {
      pass(open + 1);
      continue;
    }
    pass(open);
    concealed += "(from " + names_ + ')';
    rest.remove_prefix(close - open + 1);
  }
  pass(npos);
  error.message = std::move(concealed);
  return error;
}

bool ExpandedUrl::is_from_variable(std::string_view quoted) const {
  if (quoted.ends_with("...")) quoted.remove_suffix(3);  // as `excerpt` cuts it
  return is_part_of(text_, quoted) && !is_part_of(pattern_, quoted);
}

}  // namespace stela::config
