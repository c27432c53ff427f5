#include "transport/url.hpp"

#include <stela/transport/url.hpp>

#include "transports/nats/settings.hpp"

namespace stela {
namespace {

using nats_client::Wildcards;

/// Parameters that are not Stela's are nats.c's settings.
Result<nats_client::Target> target_of(std::string_view text, Wildcards wildcards) {
  Url url = STELA_TRY(Url::parse(text));
  STELA_TRY(nats_client::check_subject(url.path, wildcards));
  NatsOptions options;
  // By NATS's convention, a user without a password is a token.
  const std::string userinfo = url.credentials.user;
  STELA_TRY(url.take_common(options));
  if (!userinfo.empty() && !options.credentials.password) {
    options.token = Secret::from_value(userinfo);
    options.credentials = {};
  }
  STELA_TRY(url.take("token", options.token));
  STELA_TRY(url.take("pipeline", options.pipeline));
  url.take("credentials_file", options.credentials_file);
  url.take("create_stream", options.create_stream);
  url.take("domain", options.domain);
  options.settings = {url.parameters.begin(), url.parameters.end()};
  return nats_client::Target{url.hosts, url.path, options};
}

Result<std::shared_ptr<Transport>> make_transport(std::string_view url) {
  const auto [servers, subject, options] = STELA_TRY(target_of(url, Wildcards::refused));
  return nats(servers, subject, options);
}

Result<std::shared_ptr<Source>> make_source(std::string_view url, const Membership& membership) {
  const auto [servers, subject, options] = STELA_TRY(target_of(url, Wildcards::allowed));
  return nats_source(servers, subject, membership, options);
}

}  // namespace

UrlSchemes nats_url_schemes() {
  return {{"nats:", "nats://HOST:PORT/SUBJECT", make_transport, make_source, true}};
}

}  // namespace stela
