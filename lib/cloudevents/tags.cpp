#include "cloudevents/tags.hpp"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "base/strings.hpp"

namespace stela {

std::string join_tags(std::span<const std::string_view> tags) {
  std::string joined;
  for (const std::string_view tag : tags) {
    if (!joined.empty()) joined += ',';
    joined += absl::StrReplaceAll(to_absl(tag), {{"%", "%25"}, {",", "%2C"}});
  }
  return joined;
}

std::vector<std::string> split_tags(std::string_view joined) {
  std::vector<std::string> tags = absl::StrSplit(std::string(joined), ',', absl::SkipEmpty());
  for (std::string& tag : tags) absl::StrReplaceAll({{"%25", "%"}, {"%2C", ","}}, &tag);
  return tags;
}

}  // namespace stela
