#include "admin/server.hpp"

#include <microhttpd.h>

#include "admin/strangers.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace stela::admin {

constexpr unsigned max_connections = 64;

struct Server::State {
  Handler handler;
  Strangers strangers{max_connections / 2};
};

namespace {

constexpr unsigned idle_seconds = 10;
/// For a request's line and headers.
constexpr std::size_t connection_bytes = 64 << 10;

/// A request that is being read.
struct Arrival {
  std::string target;
  std::string body{};
  bool has_headers = false;
  bool is_too_large = false;

  void take(std::string_view piece) {
    is_too_large = is_too_large || body.size() + piece.size() > max_request_body_bytes;
    if (!is_too_large) body.append(piece);
  }
};

Request request_of(MHD_Connection* connection, const char* method, const Arrival& arrival) {
  const auto header = [&](const char* name) {
    const char* value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return trimmed(value != nullptr ? value : "");
  };
  return {.method = method,
          .target = arrival.target,
          .host = header("Host"),
          .authorization = header("Authorization"),
          .origin = header("Origin"),
          .fetch_site = header("Sec-Fetch-Site"),
          .fetch_mode = header("Sec-Fetch-Mode"),
          .content_type = header("Content-Type"),
          .body = arrival.body};
}

MHD_Result send(MHD_Connection* connection, Response response) {
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> reply(
      MHD_create_response_from_buffer(response.body.size(), response.body.data(),
                                      MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response);
  if (!reply) return MHD_NO;
  response.headers.emplace_back("Content-Type", response.content_type);
  response.headers.insert(response.headers.end(), protective_headers.begin(),
                          protective_headers.end());
  for (const auto& [name, value] : response.headers) {
    if (MHD_add_response_header(reply.get(), name, value) != MHD_YES) return MHD_NO;
  }
  return MHD_queue_response(connection, response.status, reply.get());
}

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

// libmicrohttpd's callbacks, through which nothing may be thrown.

/// The socket is still open at both calls.
void notice(void* shared, MHD_Connection* connection, void** /*context*/,
            MHD_ConnectionNotificationCode change) try {
  Strangers& strangers = static_cast<Server::State*>(shared)->strangers;
  if (change == MHD_CONNECTION_NOTIFY_STARTED) {
    strangers.add(socket_of(connection));
  } else {
    strangers.remove(socket_of(connection));
  }
} catch (...) {
  ::shutdown(socket_of(connection), SHUT_RDWR);
}

/// Only here is the target still as it was sent.
void* begin(void* /*shared*/, const char* target, MHD_Connection* /*connection*/) try {
  return new Arrival{target != nullptr ? target : ""};
} catch (...) {
  return nullptr;
}

/// Called with the headers, with each piece of the body, and at its end.
MHD_Result advance(void* shared, MHD_Connection* connection, const char* /*path*/,
                   const char* method, const char* /*version*/, const char* piece,
                   std::size_t* piece_size, void** state) try {
  auto* arrival = static_cast<Arrival*>(*state);
  if (arrival == nullptr) return MHD_NO;
  if (!std::exchange(arrival->has_headers, true)) return MHD_YES;
  if (*piece_size != 0) {
    arrival->take({piece, std::exchange(*piece_size, 0)});
    return MHD_YES;
  }
  if (arrival->is_too_large) {
    const std::string why = fmt::format("the body is over {} bytes", max_request_body_bytes);
    return send(connection, Response::refusal(413, "limit_exceeded", why));
  }
  auto& [handler, strangers] = *static_cast<Server::State*>(shared);
  const Request request = request_of(connection, method, *arrival);
  if (handler.has_token(request)) strangers.remove(socket_of(connection));
  return send(connection, handler.answer(request));
} catch (...) {
  return MHD_NO;
}

void complete(void* /*shared*/, MHD_Connection* /*connection*/, void** state,
              MHD_RequestTerminationCode /*why*/) {
  delete static_cast<Arrival*>(std::exchange(*state, nullptr));
}

}  // namespace

Result<std::unique_ptr<Server>> Server::start(FileDescriptor listener, Handler handler) {
  std::unique_ptr<Server> server(new Server(std::move(handler)));
  server->daemon_ =
      MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
                       0, nullptr, nullptr, advance, server->state_.get(),          //
                       MHD_OPTION_LISTEN_SOCKET, listener.release(),                //
                       MHD_OPTION_NOTIFY_CONNECTION, notice, server->state_.get(),  //
                       MHD_OPTION_URI_LOG_CALLBACK, begin, nullptr,                 //
                       MHD_OPTION_NOTIFY_COMPLETED, complete, nullptr,              //
                       MHD_OPTION_CONNECTION_LIMIT, max_connections,                //
                       MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_bytes,        //
                       MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_END);
  if (server->daemon_ == nullptr) return errno_error("cannot start the dashboard");
  return server;
}

Server::Server(Handler handler) : state_(new State{std::move(handler)}) {}

Server::~Server() {
  if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
}

}  // namespace stela::admin
