#pragma once

#include <stela/base/broker.hpp>

#include "base/errors.hpp"

namespace stela {

/// Its files can be read, and a certificate comes with its key.
Result<void> check_option(const Tls& tls);
/// The password can be read.
Result<void> check_option(const Credentials& credentials);
Result<void> check_option(const Timeouts& timeouts);
/// A group has a name, without control characters.
Result<void> check_option(const Membership& membership);

/// Checks the members that every broker's options have.
template <class Options>
Result<void> check_common_options(const Options& options) {
  STELA_TRY(check_option(options.tls));
  STELA_TRY(check_option(options.credentials));
  return check_option(options.timeouts);
}

}  // namespace stela
