#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/broker.hpp>

#include "base/errors.hpp"

// Errors name the part that is wrong. They quote nothing that could be a piece of a password.
namespace stela {

struct Endpoint {
  /// An IPv6 address has no brackets here.
  std::string host;
  /// 0 if none was given.
  std::uint16_t port = 0;

  /// "HOST:PORT", or the host alone if neither has a port.
  std::string str(std::uint16_t default_port = 0) const;
};

/// One or more of HOST or HOST:PORT, with commas between them.
Result<std::vector<Endpoint>> parse_endpoints(std::string_view list);

/// SCHEME://[USER[:PASSWORD]@]HOST[:PORT][,HOST[:PORT]]...[/PATH][?NAME=VALUE[&NAME=VALUE]...]
struct Url {
  std::string scheme{};
  Credentials credentials{};
  /// As written, and taken apart.
  std::string hosts{};
  std::vector<Endpoint> endpoints{};
  /// Decoded, without its first slash.
  std::string path{};
  /// Those not yet taken, decoded.
  std::map<std::string, std::string, std::less<>> parameters{};

  static Result<Url> parse(std::string_view text);
  /// From NAME=VALUE[&NAME=VALUE]...
  Result<void> add_parameters(std::string_view text);

  /// Each removes the parameter `name` into `value`, which stays as it is if there is none.
  void take(std::string_view name, std::string& value);
  /// "true" or "false".
  Result<void> take(std::string_view name, bool& value);
  template <std::unsigned_integral Number>
  Result<void> take(std::string_view name, Number& value) {
    value = static_cast<Number>(
        STELA_TRY(take_number(name, std::numeric_limits<Number>::max())).value_or(value));
    return {};
  }
  /// Such as "5s".
  Result<void> take(std::string_view name, std::chrono::milliseconds& value);
  /// "structured" or "binary".
  Result<void> take(std::string_view name, ContentMode& value);
  /// From NAME_env or NAME_file.
  Result<void> take(std::string_view name, Secret& value);

  /// The userinfo; `user`, `password_env` and `password_file`; `tls`, `ca_file`,
  /// `certificate_file`, `key_file` and `verify`.
  Result<void> take_security(Credentials& account, Tls& tls);

  /// Those, `mode`, `connect_timeout` and `timeout`, into the members of every broker's options.
  template <class Options>
  Result<void> take_common(Options& options) {
    if constexpr (requires { options.mode; }) STELA_TRY(take("mode", options.mode));
    STELA_TRY(take("connect_timeout", options.timeouts.connect));
    STELA_TRY(take("timeout", options.timeouts.answer));
    return take_security(options.credentials, options.tls);
  }

  /// Names a parameter that nothing has taken.
  Result<void> check_all_taken() const;

 private:
  std::optional<std::string> remove(std::string_view name);
  Result<std::optional<std::uint64_t>> take_number(std::string_view name, std::uint64_t most);
};

}  // namespace stela
