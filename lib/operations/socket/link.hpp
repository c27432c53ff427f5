#pragma once

#include <string>
#include <string_view>
#include <sys/types.h>

#include <stela/base/result.hpp>

#include "base/file_descriptor.hpp"

namespace stela::operator_socket {

/// A socket in the store's folder that listens, does not block, and only this user may reach. The
/// caller holds the store's lock, and has removed any earlier one.
Result<FileDescriptor> listen_in(const std::string& folder);
void remove_from(const std::string& folder);

/// One end of a connection, which carries messages: each a 32-bit length and as many bytes. Its
/// calls fail with `timed_out`, or with `closed` once an end has hung up.
class Link {
 public:
  explicit Link(FileDescriptor socket) : socket_(std::move(socket)) {}

  /// Fails with `not_found` if nobody listens, `busy` if nobody accepts, and `refused` for a user
  /// who may not.
  static Result<Link> connect(const std::string& folder);

  Result<uid_t> peer() const;

  Result<void> send(std::string_view message, Deadline deadline) const;
  Result<std::string> receive(Deadline deadline);

  /// Whether a short message can be sent without waiting.
  bool has_room() const;
  /// Whether the other end has stopped sending, or this one receiving.
  bool is_hung_up() const;

  // Any thread may call these. What has arrived already can still be received.
  void stop_sending() const;
  void stop_receiving() const;

 private:
  /// Which of `events` came, or a hang-up. None, if the deadline did.
  int await(short events, Deadline deadline) const;

  FileDescriptor socket_;
  std::string received_;
};

}  // namespace stela::operator_socket
