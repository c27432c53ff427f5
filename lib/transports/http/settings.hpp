#pragma once

#include <string>
#include <string_view>

#include <stela/http.hpp>

namespace stela::http {

/// A URL without its userinfo and fragment.
struct Address {
  /// "SCHEME://HOST[:PORT]".
  std::string origin{};
  /// As written. It starts with a slash, and may hold a secret.
  std::string path{};
  /// Empty, or from its question mark on. It may hold a secret.
  std::string query{};
  /// An IPv6 address has no brackets here.
  std::string host{};
  std::uint16_t port = 0;

  bool is_secure() const { return origin.starts_with("https:"); }
  bool is_loopback() const;
};

/// Applies the URL's userinfo and fragment to `options`, and checks all that needs no file.
Result<Address> resolve(std::string_view url, WebhookOptions& options);

/// Checks all that needs no file.
Result<void> check_endpoint(std::uint16_t port, const HttpEndpointOptions& options);

/// It starts with a slash, and can stand in a URL as it is.
bool is_plain_path(std::string_view path);

}  // namespace stela::http
