#pragma once

#include <functional>
#include <memory>

#include "admin/message.hpp"
#include "base/file_descriptor.hpp"

struct MHD_Daemon;

namespace stela::admin {

/// An HTTP server with a thread for each connection, so that a search never delays a probe.
class Server {
 public:
  /// Called from several threads at once.
  struct Handler {
    std::function<bool(const Request&)> has_token;
    std::function<Response(const Request&)> answer;
  };

  /// What libmicrohttpd's callbacks share.
  struct State;

  static Result<std::unique_ptr<Server>> start(FileDescriptor listener, Handler handler);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Waits for the handlers that are running.
  ~Server();

 private:
  explicit Server(Handler handler);

  std::unique_ptr<State> state_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace stela::admin
