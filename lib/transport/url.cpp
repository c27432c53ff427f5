#include "transport/url.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/percent.hpp"
#include "base/text.hpp"
#include "base/time_text.hpp"

namespace stela {
namespace {

constexpr auto npos = std::string_view::npos;

Error refuse(std::string_view why) { return make_error(ErrorCode::bad_input, "{}", why); }

Error bad_parameter(std::string_view name, std::string_view expected) {
  return make_error(ErrorCode::bad_input, "the URL's parameter {} must be {}", name, expected);
}

/// Removes and returns what precedes the first `separator`, which is dropped, or else all.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), first.size() + 1));
  return first;
}

std::string decoded(std::string_view text) {
  std::string plain;
  append_percent_decoded(plain, text);
  return plain;
}

bool is_made_of(std::string_view text, std::string_view signs) {
  return std::ranges::all_of(
      text, [&](char letter) { return absl::ascii_isalnum(letter) || signs.find(letter) != npos; });
}

Result<Endpoint> parse_endpoint(std::string_view text) {
  const bool bracketed = text.starts_with('[') && text.find(']') != npos;
  const std::size_t colon = text.find(':', bracketed ? text.find(']') : 0);
  std::string_view host = text.substr(0, colon);
  if (bracketed && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty()) return refuse("the host is missing");
  if (!is_made_of(host, bracketed ? ":.%" : "-._")) {
    return refuse("the host is neither a name nor an address");
  }
  if (colon == npos) return Endpoint{std::string(host)};
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (port.value_or(0) == 0) return refuse("the port is not a number from 1 to 65535");
  return Endpoint{std::string(host), *port};
}

}  // namespace

std::string Endpoint::str(std::uint16_t default_port) const {
  const std::string name = host.find(':') == npos ? host : '[' + host + ']';
  const std::uint16_t number = port != 0 ? port : default_port;
  return number == 0 ? name : fmt::format("{}:{}", name, number);
}

Result<std::vector<Endpoint>> parse_endpoints(std::string_view list) {
  if (list.find("://") != npos) return refuse("the address must be HOST:PORT, not a URL");
  std::vector<Endpoint> endpoints;
  do {
    endpoints.push_back(STELA_TRY(parse_endpoint(trimmed(take_until(list, ',')))));
  } while (!list.empty());
  return endpoints;
}

Result<Url> Url::parse(std::string_view text) {
  const std::size_t slashes = text.find("://");
  if (slashes == npos || slashes == 0 || !is_made_of(text.substr(0, slashes), "+-.")) {
    return refuse("the URL does not start with SCHEME://");
  }
  Url url{.scheme = std::string(text.substr(0, slashes))};
  text.remove_prefix(slashes + 3);
  // A slash or question mark in a password would make its pieces the host and the path.
  if (const std::size_t at = text.rfind('@'); at != npos) {
    std::string_view userinfo = text.substr(0, at);
    if (userinfo.find_first_of("/?") != npos) {
      return refuse("the URL has an @ after a / or ?; write them as %40, %2F and %3F in a value");
    }
    url.credentials.user = decoded(take_until(userinfo, ':'));
    if (!userinfo.empty()) url.credentials.password = Secret::from_value(decoded(userinfo));
    text.remove_prefix(at + 1);
  }
  std::string_view place = take_until(text, '?');
  url.hosts = take_until(place, '/');
  auto endpoints = parse_endpoints(url.hosts);
  if (!endpoints) return located("in the URL", std::move(endpoints).error());
  url.endpoints = *std::move(endpoints);
  url.path = decoded(place);
  STELA_TRY(url.add_parameters(text));
  return url;
}

Result<void> Url::add_parameters(std::string_view text) {
  while (!text.empty()) {
    std::string_view parameter = take_until(text, '&');
    if (parameter.find('=') == npos) return refuse("a parameter of the URL is not NAME=VALUE");
    const std::string name = decoded(take_until(parameter, '='));
    if (!parameters.emplace(name, decoded(parameter)).second) {
      return bad_parameter(excerpt(name), "given only once");
    }
  }
  return {};
}

std::optional<std::string> Url::remove(std::string_view name) {
  const auto found = parameters.find(name);
  if (found == parameters.end()) return std::nullopt;
  return std::move(parameters.extract(found).mapped());
}

Result<std::optional<std::uint64_t>> Url::take_number(std::string_view name, std::uint64_t most) {
  const auto text = remove(name);
  if (!text) return std::nullopt;
  const auto number = parse_number<std::uint64_t>(*text);
  if (number && *number <= most) return number;
  return bad_parameter(name, fmt::format("a whole number up to {}", most));
}

void Url::take(std::string_view name, std::string& value) { value = remove(name).value_or(value); }

Result<void> Url::take(std::string_view name, bool& value) {
  const auto text = remove(name);
  if (!text) return {};
  if (text != "true" && text != "false") return bad_parameter(name, "true or false");
  value = text == "true";
  return {};
}

Result<void> Url::take(std::string_view name, std::chrono::milliseconds& value) {
  const auto text = remove(name);
  if (!text) return {};
  const auto duration = parse_duration(*text);
  if (!duration) return bad_parameter(name, "a duration such as 500ms or 10s");
  value = std::chrono::ceil<std::chrono::milliseconds>(*duration);
  return {};
}

Result<void> Url::take(std::string_view name, ContentMode& value) {
  const auto text = remove(name);
  if (!text) return {};
  if (text != "structured" && text != "binary") return bad_parameter(name, "structured or binary");
  value = text == "binary" ? ContentMode::binary : ContentMode::structured;
  return {};
}

Result<void> Url::take(std::string_view name, Secret& value) {
  auto variable = remove(fmt::format("{}_env", name));
  auto file = remove(fmt::format("{}_file", name));
  if (variable && file) {
    return make_error(ErrorCode::bad_input, "the URL has both {0}_env and {0}_file", name);
  }
  if (variable) value = Secret::from_env(*std::move(variable));
  if (file) value = Secret::from_file(*std::move(file));
  return {};
}

Result<void> Url::take_security(Credentials& account, Tls& tls) {
  if (!credentials.user.empty() || credentials.password) account = credentials;
  take("user", account.user);
  STELA_TRY(take("password", account.password));
  STELA_TRY(take("tls", tls.enabled));
  take("ca_file", tls.ca_file);
  take("certificate_file", tls.certificate_file);
  take("key_file", tls.key_file);
  return take("verify", tls.verify);
}

Result<void> Url::check_all_taken() const {
  if (parameters.empty()) return {};
  return make_error(ErrorCode::bad_input, "{} URLs have no parameter {}", scheme,
                    excerpt(parameters.begin()->first));
}

}  // namespace stela
