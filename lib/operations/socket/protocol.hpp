#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "operations/arguments.hpp"

// What passes over a store's socket. A connection carries one request and its replies.
namespace stela::operator_socket {

/// The largest payload, and room for all that goes with it.
inline constexpr std::size_t max_message_bytes = 24 << 20;
inline constexpr std::size_t max_arguments = 200'000;

struct Request {
  std::string operation{};
  Arguments arguments{};
  /// Such as "dashboard", if the client acts for others.
  std::string via{};

  /// Whom the audit trail names, if `user` has sent it.
  std::string principal(const std::string& user) const {
    return via.empty() ? user : via + " (" + user + ')';
  }
};

struct Reply {
  enum class Kind : std::uint8_t {
    /// The operation runs only if this could be sent, so a client without it may safely try again.
    started,
    progress,
    report,
    ended,
  };

  Kind kind = Kind::started;
  /// A stage, or a report.
  std::string text{};
  double fraction = 0;
  Result<void> outcome{};
};

std::string encode(const Request& request);
std::string encode(const Reply& reply);

/// These take any bytes.
Result<Request> decode_request(std::string_view bytes);
Result<Reply> decode_reply(std::string_view bytes);

}  // namespace stela::operator_socket
