#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <stela/base/broker.hpp>

#include "base/errors.hpp"

// Only for the transports that link OpenSSL.
namespace stela {

/// With OpenSSL's reason for the call that has just failed on this thread.
inline Error tls_error(std::string_view what) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return make_error(ErrorCode::bad_input, "cannot use the TLS {}: {}", what,
                    reason != nullptr ? reason : "unknown reason");
}

/// Loads the files that `tls` names, and requires that the key is the certificate's.
inline Result<void> load_tls_files(SSL_CTX* context, const Tls& tls) {
  // Otherwise an encrypted key makes OpenSSL prompt on the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  if (!tls.ca_file.empty() &&
      SSL_CTX_load_verify_locations(context, tls.ca_file.c_str(), nullptr) != 1) {
    return tls_error("ca_file");
  }
  if (!tls.certificate_file.empty() &&
      (SSL_CTX_use_certificate_chain_file(context, tls.certificate_file.c_str()) != 1 ||
       SSL_CTX_use_PrivateKey_file(context, tls.key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
       SSL_CTX_check_private_key(context) != 1)) {
    return tls_error("certificate_file and key_file");
  }
  return {};
}

}  // namespace stela
