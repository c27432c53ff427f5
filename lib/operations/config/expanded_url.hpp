#pragma once

#include <string>
#include <utility>
#include <vector>

#include <stela/base/result.hpp>

namespace stela::config {

/// A URL in which each ${NAME} has been replaced by that environment variable.
class ExpandedUrl {
 public:
  /// A value is percent-encoded where it is a user, a password or a parameter's value. An error
  /// names the variables that are missing, and quotes nothing of the URL.
  static Result<ExpandedUrl> from(const std::string& pattern);

  const std::string& text() const { return text_; }
  /// `error`, with the variables' names in place of their values, and of the pieces of them that it
  /// quotes.
  Error conceal(Error error) const;

 private:
  bool is_from_variable(std::string_view quoted) const;

  std::string pattern_;
  std::string text_;
  /// Such as "${HOST} or ${KEY}".
  std::string names_;
  /// Each value, and how it was written.
  std::vector<std::pair<std::string, std::string>> values_;
};

}  // namespace stela::config
