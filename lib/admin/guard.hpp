#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admin/message.hpp"

namespace stela::admin {

/// Whom a dashboard answers.
struct Guard {
  std::string token{};
  /// Besides "localhost" and numeric addresses.
  std::vector<std::string> host_names{};
  bool read_only = false;

  /// Refuses what another site has made a browser send. A link may lead to the page, though.
  std::optional<Response> screen(const Request& request, bool is_for_page) const;

  bool has_token(const Request& request) const;
};

/// Whether it is long enough, and fits in a header and a URL as it is.
Result<void> check_token(std::string_view token);
std::string random_token();

}  // namespace stela::admin
