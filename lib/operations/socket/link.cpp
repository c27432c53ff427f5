#include "operations/socket/link.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "operations/socket/protocol.hpp"

namespace stela::operator_socket {
namespace {

using Length = std::uint32_t;

constexpr int hang_ups = POLLRDHUP | POLLHUP | POLLERR;

std::string path_of(std::string_view folder) { return fmt::format("{}/stela.sock", folder); }

/// An address holds about a hundred bytes, so a longer path is reached through its open folder.
class Address {
 public:
  explicit Address(const std::string& folder) {
    std::string path = path_of(folder);
    if (path.size() >= sizeof address_.sun_path) {
      folder_ = FileDescriptor(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
      path = path_of(fmt::format("/proc/self/fd/{}", folder_.get()));
    }
    address_.sun_family = AF_UNIX;
    std::ranges::copy(path, address_.sun_path);
  }

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  FileDescriptor folder_;
  sockaddr_un address_{};
};

Result<FileDescriptor> new_socket() {
  FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket) return errno_error("cannot create a socket");
  return socket;
}

Result<void> check_size(std::size_t bytes) {
  if (bytes <= max_message_bytes) return {};
  return make_error(ErrorCode::limit_exceeded,
                    "a message on the store's socket has {} bytes; the limit is {}", bytes,
                    max_message_bytes);
}

Error hung_up() { return {ErrorCode::closed, "the connection has ended"}; }
Error too_slow() { return {ErrorCode::timed_out, "the other end is silent"}; }

}  // namespace

Result<FileDescriptor> listen_in(const std::string& folder) {
  constexpr mode_t owner_only = S_IRUSR | S_IWUSR;
  const std::string path = path_of(folder);
  const Address address(folder);
  FileDescriptor socket = STELA_TRY(new_socket());
  // The file is born with the socket's mode, less the umask, which may take too much.
  ::fchmod(socket.get(), owner_only);
  if (::bind(socket.get(), address.get(), sizeof(sockaddr_un)) != 0 ||
      ::chmod(path.c_str(), owner_only) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    return errno_error("cannot listen at " + path);
  }
  return socket;
}

void remove_from(const std::string& folder) { ::unlink(path_of(folder).c_str()); }

Result<Link> Link::connect(const std::string& folder) {
  const Address address(folder);
  FileDescriptor socket = STELA_TRY(new_socket());
  if (::connect(socket.get(), address.get(), sizeof(sockaddr_un)) == 0) {
    return Link(std::move(socket));
  }
  const ErrorCode code = errno == EACCES   ? ErrorCode::refused
                         : errno == EAGAIN ? ErrorCode::busy
                                           : ErrorCode::not_found;
  return Error{code, errno_error("cannot connect to the store's socket").message};
}

Result<uid_t> Link::peer() const {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) return peer.uid;
  return errno_error("cannot tell who has connected");
}

Result<void> Link::send(std::string_view message, Deadline deadline) const {
  STELA_TRY(check_size(message.size()));
  std::string framed;
  put_fixed(framed, static_cast<Length>(message.size()));
  for (std::string_view rest = framed.append(message); !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      rest.remove_prefix(sent);
      continue;
    }
    if (errno != EAGAIN) return hung_up();
    const int events = await(POLLOUT, deadline);
    if ((events & POLLOUT) == 0) return events == 0 ? too_slow() : hung_up();
  }
  return {};
}

Result<std::string> Link::receive(Deadline deadline) {
  while (true) {
    if (received_.size() >= sizeof(Length)) {
      const std::size_t size = load<Length>(received_.data());
      STELA_TRY(check_size(size));
      if (received_.size() >= sizeof(Length) + size) {
        std::string message = received_.substr(sizeof(Length), size);
        received_ = received_.substr(sizeof(Length) + size);
        return message;
      }
    }
    if (await(POLLIN, deadline) == 0) return too_slow();
    std::array<char, 16 << 10> chunk;
    const ssize_t size = ::recv(socket_.get(), chunk.data(), chunk.size(), 0);
    if (size > 0) {
      received_.append(chunk.data(), size);
    } else if (size == 0 || errno != EAGAIN) {
      return hung_up();
    }
  }
}

bool Link::has_room() const { return (await(POLLOUT, {}) & POLLOUT) != 0; }

bool Link::is_hung_up() const { return (await(0, {}) & hang_ups) != 0; }

void Link::stop_sending() const { ::shutdown(socket_.get(), SHUT_WR); }

void Link::stop_receiving() const { ::shutdown(socket_.get(), SHUT_RD); }

int Link::await(short events, Deadline deadline) const {
  pollfd state{.fd = socket_.get(), .events = static_cast<short>(events | POLLRDHUP), .revents = 0};
  while (true) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now()).count();
    const int wait = static_cast<int>(std::clamp<std::int64_t>(left, 0, 60'000));
    if (::poll(&state, 1, wait) > 0) return state.revents;
    if (left <= 0) return 0;
  }
}

}  // namespace stela::operator_socket
