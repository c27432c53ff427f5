#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/broker.hpp>

namespace stela::http {

/// The parts of a request that Standard Webhooks signs, with the headers that carry the first two.
struct SignedParts {
  static constexpr const char* id_header = "webhook-id";
  static constexpr const char* timestamp_header = "webhook-timestamp";
  static constexpr const char* signature_header = "webhook-signature";

  std::string_view id;
  /// Seconds since 1970, in decimal.
  std::string_view timestamp;
  std::string_view body;
};

/// What a sender proves itself with, as the secrets stand at present.
class Keys {
 public:
  /// An error names the secret that is missing or malformed, and does not show it.
  template <class Options>
  static Result<Keys> reveal(const Options& options) {
    return reveal(options.credentials, options.token, options.signing_secret);
  }

  /// The value of the Authorization header. Empty if there is none.
  const std::string& authorization() const { return authorization_; }
  bool authorizes(std::string_view header) const;

  bool signs() const { return !signing_keys_.empty(); }
  /// The value of the signature header.
  std::string sign(const SignedParts& parts) const;
  /// An error says which rule `signatures` breaks.
  Result<void> verify(const SignedParts& parts, std::string_view signatures,
                      std::chrono::milliseconds tolerance) const;

 private:
  static Result<Keys> reveal(const Credentials& credentials, const Secret& token,
                             const Secret& signing_secret);

  std::string authorization_;
  std::vector<std::string> signing_keys_;
};

std::int64_t seconds_since_1970();

/// The secret's value, unless that could end the header which it goes in.
Result<std::string> reveal_for_header(std::string_view what, const Secret& secret);

}  // namespace stela::http
