#include "transport/broker_options.hpp"

#include <cstdlib>

#include "base/event_rules.hpp"
#include "base/read_start.hpp"
#include "base/text.hpp"

namespace stela {
namespace {

Result<std::string> read_small_file(std::string_view what, const std::string& path) {
  constexpr std::size_t max_bytes = 16 << 20;
  std::optional<std::string> text = read_start(path, max_bytes);
  if (!text) {
    return Error{ErrorCode::bad_input,
                 errno_error(fmt::format("cannot read the {} \"{}\"", what, path)).message};
  }
  if (text->size() <= max_bytes) return *std::move(text);
  return make_error(ErrorCode::bad_input, "the {} \"{}\" is too large to be one", what, path);
}

Result<void> check_pem(std::string_view what, const std::string& path) {
  if (path.empty()) return {};
  if (STELA_TRY(read_small_file(what, path)).find("-----BEGIN ") != std::string::npos) return {};
  return make_error(ErrorCode::bad_input, "the {} \"{}\" is not in PEM format", what, path);
}

}  // namespace

Result<std::string> Secret::reveal() const {
  if (origin_ == Origin::variable) {
    const char* value = std::getenv(text_.c_str());
    if (value != nullptr && *value != '\0') return value;
    return make_error(ErrorCode::bad_input, "the environment variable {} is empty or not set",
                      excerpt(text_));
  }
  if (origin_ != Origin::file) return text_;
  std::string value = STELA_TRY(read_small_file("secret's file", text_));
  while (value.ends_with('\n') || value.ends_with('\r')) value.pop_back();
  if (!value.empty()) return value;
  return make_error(ErrorCode::bad_input, "the secret's file \"{}\" is empty", text_);
}

Result<void> check_option(const Tls& tls) {
  if (tls.certificate_file.empty() != tls.key_file.empty()) {
    return make_error(ErrorCode::bad_input, "TLS needs certificate_file and key_file together");
  }
  STELA_TRY(check_pem("TLS ca_file", tls.ca_file));
  STELA_TRY(check_pem("TLS certificate_file", tls.certificate_file));
  return check_pem("TLS key_file", tls.key_file);
}

Result<void> check_option(const Credentials& credentials) {
  if (!credentials.user.empty()) STELA_TRY(check_name("user name", credentials.user));
  STELA_TRY(credentials.password.reveal());
  return {};
}

Result<void> check_option(const Timeouts& timeouts) {
  for (const auto& [name, limit] :
       {std::pair("connect", timeouts.connect), std::pair("answer", timeouts.answer)}) {
    if (limit.count() < 1 || limit > std::chrono::hours(24)) {
      return make_error(ErrorCode::bad_input, "the {} time-out must be from 1 ms to 24 h", name);
    }
  }
  return {};
}

Result<void> check_option(const Membership& membership) {
  if (membership.kind() != Membership::Kind::group) return {};
  return check_name("group's name", membership.group_name());
}

}  // namespace stela
