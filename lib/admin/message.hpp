#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <stela/base/result.hpp>

namespace stela::admin {

inline constexpr std::size_t max_request_body_bytes = 64 << 10;

/// All that matters of an HTTP request, borrowed and not trusted. A missing header is empty.
struct Request {
  std::string_view method{};
  /// The path and query, as they were sent.
  std::string_view target{};
  std::string_view host{};
  std::string_view authorization{};
  std::string_view origin{};
  /// Sec-Fetch-Site and Sec-Fetch-Mode.
  std::string_view fetch_site{};
  std::string_view fetch_mode{};
  std::string_view content_type{};
  std::string_view body{};
};

using HeaderLine = std::pair<const char*, const char*>;

struct Response {
  unsigned status = 200;
  std::string body{};
  const char* content_type = "application/json";
  std::vector<HeaderLine> headers{};

  /// `{"error":{"code":...,"message":...}}`
  static Response refusal(unsigned status, std::string_view code, std::string_view message);
  static Response failure(const Error& error);
};

/// Sent with every response. Trusted Types make the browser refuse any text as markup or script.
inline constexpr std::array<HeaderLine, 7> protective_headers{{
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    // Not "no-referrer", under which a browser hides the page's own origin in a POST.
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
}};

}  // namespace stela::admin
