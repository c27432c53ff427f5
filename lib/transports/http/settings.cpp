#include "transports/http/settings.hpp"

#include <algorithm>
#include <arpa/inet.h>
#include <curl/curl.h>

#include <absl/strings/ascii.h>

#include <stela/transport/url.hpp>

#include "base/percent.hpp"
#include "base/text.hpp"
#include "transport/url.hpp"

namespace stela::http {
namespace {

Error refuse(std::string_view why) { return make_error(ErrorCode::bad_input, "{}", why); }

/// Puts the userinfo and the fragment's options into `extras`.
Result<Address> parse(std::string_view text, Url& extras) {
  if (!text.starts_with("http://") && !text.starts_with("https://")) {
    return refuse("the URL must start with http:// or https://");
  }
  // libcurl would skip the third slash, and take the path's first word for the host.
  if (text.substr(text.find(':')).starts_with(":///")) return refuse("the URL's host is missing");
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (const auto code = curl_url_set(url.get(), CURLUPART_URL, std::string(text).c_str(), 0)) {
    return make_error(ErrorCode::bad_input, "the URL is malformed: {}", curl_url_strerror(code));
  }
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* found = nullptr;
    curl_url_get(url.get(), which, &found, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owned(found, curl_free);
    return std::string(found != nullptr ? found : "");
  };
  const auto led_by = [](char sign, const std::string& rest) {
    return rest.empty() ? rest : sign + rest;
  };
  extras.scheme = part(CURLUPART_SCHEME);
  extras.credentials.user = part(CURLUPART_USER, CURLU_URLDECODE);
  if (std::string password = part(CURLUPART_PASSWORD, CURLU_URLDECODE); !password.empty()) {
    extras.credentials.password = Secret::from_value(std::move(password));
  }
  STELA_TRY(extras.add_parameters(part(CURLUPART_FRAGMENT)));

  const std::string host = part(CURLUPART_HOST);
  return Address{
      .origin = extras.scheme + "://" + host + led_by(':', part(CURLUPART_PORT)),
      .path = part(CURLUPART_PATH),
      .query = led_by('?', part(CURLUPART_QUERY)),
      .host = host.starts_with('[') ? host.substr(1, host.size() - 2) : host,
      .port = parse_number<std::uint16_t>(part(CURLUPART_PORT, CURLU_DEFAULT_PORT)).value_or(0)};
}

template <class Options>
Result<void> take_secrets(Url& extras, Options& options) {
  STELA_TRY(extras.take("signing_secret", options.signing_secret));
  return extras.take("token", options.token);
}

Result<void> take_client_settings(Url& extras, WebhookOptions& options) {
  constexpr std::string_view prefix = "curl.";
  for (const auto& [name, value] : std::map(extras.parameters)) {
    if (name.starts_with(prefix)) extras.take(name, options.settings[name.substr(prefix.size())]);
  }
  return extras.check_all_taken();
}

Result<void> check_scheme(const Address& address, const Tls& tls) {
  if (address.is_secure() || !tls.in_use()) return {};
  return refuse("there are TLS settings, but the URL does not start with https://");
}

bool is_header_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '-' || letter == '_' || letter == '.';
  });
}

Result<std::shared_ptr<Transport>> make_webhook(std::string_view url) {
  WebhookOptions options;
  STELA_TRY(resolve(url, options));
  return webhook(url);
}

Result<std::shared_ptr<Source>> make_endpoint(std::string_view url, const Membership& membership) {
  if (membership.kind() == Membership::Kind::since) {
    return refuse("an HTTP endpoint keeps no messages to read again from a time");
  }
  return http_endpoint_at(url);
}

}  // namespace

bool Address::is_loopback() const {
  in_addr number{};
  if (::inet_pton(AF_INET, host.c_str(), &number) == 1) return host.starts_with("127.");
  return host == "localhost" || host == "::1";
}

bool is_plain_path(std::string_view path) {
  return path.starts_with('/') && std::ranges::all_of(path, [](char letter) {
           return absl::ascii_isgraph(letter) && letter != '?' && letter != '#';
         });
}

Result<Address> resolve(std::string_view url, WebhookOptions& options) {
  Url extras;
  Address address = STELA_TRY(parse(url, extras));
  STELA_TRY(extras.take_common(options));
  STELA_TRY(take_secrets(extras, options));
  STELA_TRY(extras.take("batch", options.batch));
  STELA_TRY(extras.take("concurrency", options.concurrency));
  STELA_TRY(take_client_settings(extras, options));

  STELA_TRY(check_scheme(address, options.tls));
  if (options.batch < 1 || options.batch > 10'000) return refuse("batch must be from 1 to 10000");
  if (options.concurrency < 1 || options.concurrency > 1000) {
    return refuse("concurrency must be from 1 to 1000");
  }
  if (options.batch > 1 && options.mode == ContentMode::binary) {
    return refuse("a batch is always structured, so batch and the binary mode exclude each other");
  }
  for (const auto& [name, value] : options.headers) {
    if (!is_header_name(name)) return refuse(excerpt(name) + " is not a header's name");
  }
  return address;
}

Result<void> check_endpoint(std::uint16_t port, const HttpEndpointOptions& options) {
  if (port == 0) return refuse("the endpoint's port must be from 1 to 65535");
  if (options.host.empty()) return refuse("the endpoint's host is empty");
  if (!options.path.starts_with('/')) return refuse("the endpoint's path must start with a slash");
  if (options.tls.in_use() && options.tls.certificate_file.empty()) {
    return refuse("an endpoint with TLS needs certificate_file and key_file");
  }
  if (options.max_body_bytes < 1 || options.max_body_bytes > 1 << 30) {
    return refuse("max_body_bytes must be from 1 to 1 GiB");
  }
  if (options.max_connections == 0) return refuse("max_connections must be at least 1");
  for (const auto& [name, span] : {std::pair("acknowledge_timeout", options.acknowledge_timeout),
                                   std::pair("idle_timeout", options.idle_timeout),
                                   std::pair("signature_tolerance", options.signature_tolerance)}) {
    if (span.count() < 1 || span > std::chrono::hours(24)) {
      return refuse(fmt::format("{} must be from 1 ms to 24 h", name));
    }
  }
  return {};
}

}  // namespace stela::http

namespace stela {

Result<std::shared_ptr<Source>> http_endpoint_at(std::string_view url) {
  using namespace http;
  Url extras;
  const Address address = STELA_TRY(parse(url, extras));
  if (!address.query.empty()) return refuse("an endpoint's URL has no query; options follow a #");
  HttpEndpointOptions options{.host = address.host, .path = ""};
  append_percent_decoded(options.path, address.path);
  STELA_TRY(extras.take_security(options.credentials, options.tls));
  STELA_TRY(extras.take("idle_timeout", options.idle_timeout));
  STELA_TRY(extras.take("acknowledge_timeout", options.acknowledge_timeout));
  STELA_TRY(take_secrets(extras, options));
  STELA_TRY(extras.take("max_body_bytes", options.max_body_bytes));
  STELA_TRY(extras.take("max_connections", options.max_connections));
  STELA_TRY(extras.check_all_taken());
  STELA_TRY(check_scheme(address, options.tls));
  options.tls.enabled = address.is_secure();
  STELA_TRY(check_endpoint(address.port, options));
  return http_endpoint(address.port, std::move(options));
}

UrlSchemes http_url_schemes() {
  constexpr std::string_view usage = "http(s)://HOST/PATH";
  return {{"http:", usage, http::make_webhook, http::make_endpoint},
          {"https:", usage, http::make_webhook, http::make_endpoint}};
}

}  // namespace stela
