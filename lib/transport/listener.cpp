#include "transport/listener.hpp"

#include <array>
#include <memory>
#include <netdb.h>

#include "base/text.hpp"

namespace stela {

Result<FileDescriptor> listen_on(const Endpoint& place) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const std::string action = "cannot listen on " + place.str();
  const std::string port = std::to_string(place.port);
  if (const int code = ::getaddrinfo(place.host.c_str(), port.c_str(), &wanted, &found)) {
    return make_error(ErrorCode::bad_input, "{}: {}", action, ::gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owned(found, ::freeaddrinfo);
  FileDescriptor socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  if (!socket || ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::bind(socket.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    return errno_error(action);
  }
  return socket;
}

Result<Endpoint> address_of(const FileDescriptor& listener) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (::getsockname(listener.get(), address, &size) != 0 ||
      ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return errno_error("cannot tell where a socket listens");
  }
  return Endpoint{host.data(), parse_number<std::uint16_t>(port.data()).value()};
}

}  // namespace stela
