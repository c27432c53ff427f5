#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include <stela/result.hpp>
#include <stela/transport.hpp>

namespace stela {

/// One kind of URL. A program passes in the kinds that it has linked.
struct UrlScheme {
  /// What the URL starts with, such as "file:".
  std::string_view prefix;
  /// Its whole form, for messages.
  std::string_view usage;
  /// Receives what follows the prefix. Returns null if that does not fit `usage`.
  std::function<std::shared_ptr<Transport>(std::string_view rest)> make;
};

/// "-" and "file:PATH".
std::span<const UrlScheme> core_url_schemes();

/// An error shows no more of `url` than its scheme, since the rest may hold a password.
Result<std::shared_ptr<Transport>> transport_for(std::string_view url,
                                                 std::span<const UrlScheme> schemes);

}  // namespace stela
