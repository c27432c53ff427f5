#include "admin/guard.hpp"

#include <algorithm>
#include <arpa/inet.h>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "base/text.hpp"
#include "base/uuid.hpp"
#include "transport/url.hpp"

namespace stela::admin {
namespace {

constexpr std::size_t min_token_bytes = 16;

bool same_name(std::string_view left, std::string_view right) {
  return absl::EqualsIgnoreCase(to_absl(left), to_absl(right));
}

/// Its time does not depend on where they differ.
bool same_secret(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  volatile int difference = 0;
  for (std::size_t at = 0; at < left.size(); ++at) difference = difference | (left[at] ^ right[at]);
  return difference == 0;
}

bool is_numeric(const std::string& host) {
  in6_addr address{};
  return ::inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         ::inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

/// Another site can point its own name at this address, but cannot change what the browser calls
/// it. The port is left open, for tunnels.
bool is_known_host(std::string_view header, const std::vector<std::string>& names) {
  const auto places = parse_endpoints(header);
  if (!places || places->size() != 1) return false;
  const std::string& host = places->front().host;
  return is_numeric(host) || same_name(host, "localhost") ||
         std::ranges::any_of(names, [&](const std::string& name) { return same_name(host, name); });
}

bool is_from_elsewhere(const Request& request) {
  const std::string_view site = request.fetch_site;
  if (!site.empty() && site != "same-origin" && site != "none") return true;
  const std::string host(request.host);
  return !request.origin.empty() && !same_name(request.origin, "http://" + host) &&
         !same_name(request.origin, "https://" + host);
}

}  // namespace

std::optional<Response> Guard::screen(const Request& request, bool is_for_page) const {
  if (!is_known_host(request.host, host_names)) {
    return Response::refusal(
        403, "unknown_host",
        fmt::format("{} is not among this dashboard's host names; allow it with --host-name",
                    excerpt(request.host)));
  }
  if (is_from_elsewhere(request) && !(is_for_page && request.fetch_mode == "navigate")) {
    return Response::refusal(403, "other_site", "requests from other sites are refused");
  }
  return std::nullopt;
}

bool Guard::has_token(const Request& request) const {
  constexpr std::string_view scheme = "Bearer ";
  return same_name(request.authorization.substr(0, scheme.size()), scheme) &&
         same_secret(request.authorization.substr(scheme.size()), token);
}

Result<void> check_token(std::string_view token) {
  constexpr std::string_view signs = "-._~+/=";
  const auto fits = [&](char letter) {
    return absl::ascii_isalnum(letter) || signs.find(letter) != std::string_view::npos;
  };
  if (token.size() >= min_token_bytes && std::ranges::all_of(token, fits)) return {};
  return make_error(ErrorCode::bad_input,
                    "the dashboard's token must be at least {} letters, digits or signs of {}",
                    min_token_bytes, signs);
}

std::string random_token() {
  const Uuid bits = Uuid::random();
  return fmt::format("{:016x}{:016x}", bits.high, bits.low);
}

}  // namespace stela::admin
