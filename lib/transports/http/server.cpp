#include "transports/http/server.hpp"

#include <algorithm>
#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <microhttpd.h>

#include <absl/strings/match.h>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "base/text.hpp"
#include "transport/listener.hpp"

namespace stela::http {
namespace {

/// For a request's line and headers.
constexpr std::size_t connection_bytes = 64 << 10;
/// All the bodies that are being read may together take as much as this many of the largest.
constexpr std::size_t buffered_bodies = 4;
constexpr std::size_t least_buffered_bytes = 16 << 20;

Answer too_large(std::size_t most) { return {413, fmt::format("the body is over {} bytes", most)}; }

}  // namespace

std::string_view Visit::header(std::string_view name) const {
  const auto found = std::ranges::find_if(headers, [&](const Header& header) {
    return absl::EqualsIgnoreCase(to_absl(header.name), to_absl(name));
  });
  return found == headers.end() ? std::string_view() : found->value;
}

struct Server::Callbacks {
  static MHD_Result add_header(void* visit, MHD_ValueKind /*kind*/, const char* name,
                               const char* value) {
    static_cast<Visit*>(visit)->headers.push_back({name, trimmed(value != nullptr ? value : "")});
    return MHD_YES;
  }

  /// Called with the headers, with each piece of the body, at its end, and after a suspension.
  static MHD_Result advance(void* self, MHD_Connection* connection, const char* path,
                            const char* method, const char* /*version*/, const char* piece,
                            std::size_t* piece_size, void** state) try {
    Server& server = *static_cast<Server*>(self);
    auto* visit = static_cast<Visit*>(*state);
    if (visit == nullptr) {
      *state = visit = new Visit;
      visit->method = method;
      visit->path = path;
      visit->connection_ = connection;
      MHD_get_connection_values(connection, MHD_HEADER_KIND, add_header, visit);
      return server.begin(*visit) ? MHD_YES : MHD_NO;
    }
    if (*piece_size == 0) return server.end(*visit) ? MHD_YES : MHD_NO;
    server.take_body(*visit, {piece, std::exchange(*piece_size, 0)});
    return MHD_YES;
  } catch (...) {
    return MHD_NO;  // nothing may be thrown through C, and the sender will try again
  }

  static void note_connection(void* self, MHD_Connection* /*connection*/, void** /*state*/,
                              MHD_ConnectionNotificationCode news) {
    static_cast<Server*>(self)->has_freed_a_place_ |= news == MHD_CONNECTION_NOTIFY_CLOSED;
  }

  static void complete(void* self, MHD_Connection* /*connection*/, void** state,
                       MHD_RequestTerminationCode /*why*/) {
    const std::unique_ptr<Visit> visit(static_cast<Visit*>(std::exchange(*state, nullptr)));
    if (visit) static_cast<Server*>(self)->forget(*visit);
  }
};

Result<std::unique_ptr<Server>> Server::listen(std::uint16_t port,
                                               const HttpEndpointOptions& options) {
  std::unique_ptr<Server> server(new Server(options));
  const Tls& tls = options.tls;
  std::vector<MHD_OptionItem> secure;
  const auto add_file = [&](MHD_OPTION option, const std::string& path,
                            std::string& text) -> Result<void> {
    if (path.empty()) return {};
    text = STELA_TRY(Secret::from_file(path).reveal());
    secure.push_back({option, 0, text.data()});
    return {};
  };
  STELA_TRY(add_file(MHD_OPTION_HTTPS_MEM_CERT, tls.certificate_file, server->certificate_));
  STELA_TRY(add_file(MHD_OPTION_HTTPS_MEM_KEY, tls.key_file, server->key_));
  STELA_TRY(add_file(MHD_OPTION_HTTPS_MEM_TRUST, tls.ca_file, server->authorities_));
  static std::string versions = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
  if (tls.in_use()) secure.push_back({MHD_OPTION_HTTPS_PRIORITIES, 0, versions.data()});
  secure.push_back({MHD_OPTION_END, 0, nullptr});

  FileDescriptor socket = STELA_TRY(listen_on({options.host, port}));
  const auto idle_seconds = std::chrono::ceil<std::chrono::seconds>(options.idle_timeout).count();
  server->daemon_ = MHD_start_daemon(
      MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (tls.in_use() ? MHD_USE_TLS : MHD_NO_FLAG), port,
      nullptr, nullptr, Callbacks::advance, server.get(),                      //
      MHD_OPTION_LISTEN_SOCKET, socket.release(),                              //
      MHD_OPTION_NOTIFY_COMPLETED, Callbacks::complete, server.get(),          //
      MHD_OPTION_NOTIFY_CONNECTION, Callbacks::note_connection, server.get(),  //
      MHD_OPTION_CONNECTION_LIMIT, unsigned{options.max_connections},          //
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_bytes,                    //
      MHD_OPTION_CONNECTION_TIMEOUT, static_cast<unsigned>(idle_seconds),      //
      MHD_OPTION_ARRAY, secure.data(), MHD_OPTION_END);
  if (server->daemon_ != nullptr) return server;
  if (!tls.in_use()) return errno_error("cannot start the HTTP endpoint");
  return make_error(ErrorCode::bad_input,
                    "cannot use the TLS certificate_file, key_file or ca_file");
}

Server::~Server() {
  if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
}

void Server::work(Host& host) {
  host_ = &host;
  has_freed_a_place_ = false;
  MHD_run(daemon_);
}

int Server::descriptor() const {
  return MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

Deadline Server::next_work() const {
  // At its limit of connections the library stops listening, and resumes only in its next run.
  if (has_freed_a_place_) return Deadline::clock::now();
  MHD_UNSIGNED_LONG_LONG wait = 0;
  if (MHD_get_timeout(daemon_, &wait) != MHD_YES) return Deadline::max();
  return Deadline::clock::now() + std::chrono::milliseconds(wait);
}

void Server::answer(Visit& visit, Answer answer) {
  note_answer(visit, std::move(answer));
  MHD_resume_connection(visit.connection_);
}

// libmicrohttpd asks for a certificate, and leaves judging it to its caller.
bool Server::trusts(const Visit& visit) const {
  if (authorities_.empty() || !options_.tls.verify) return true;
  const auto* info = MHD_get_connection_info(visit.connection_, MHD_CONNECTION_INFO_GNUTLS_SESSION);
  std::string purpose = GNUTLS_KP_TLS_WWW_CLIENT;
  gnutls_typed_vdata_st wanted{GNUTLS_DT_KEY_PURPOSE_OID,
                               reinterpret_cast<unsigned char*>(purpose.data()), 0};
  unsigned flaws = 0;
  return info != nullptr &&
         gnutls_certificate_verify_peers(static_cast<gnutls_session_t>(info->tls_session), &wanted,
                                         1, &flaws) == 0 &&
         flaws == 0;
}

bool Server::begin(Visit& visit) {
  visit.answer_ = trusts(visit) ? host_->screen(visit)
                                : Answer{403, "a certificate from a trusted authority is required"};
  const auto length = parse_number<std::uint64_t>(visit.header("Content-Length"));
  if (!visit.answer_ && length > options_.max_body_bytes) {
    visit.answer_ = too_large(options_.max_body_bytes);
  }
  // Answering while a body is on its way resets the connection, and the answer may be lost.
  return visit.answer_ && !visit.header("Expect").empty() ? respond(visit) : true;
}

void Server::take_body(Visit& visit, std::string_view piece) {
  if (visit.answer_) return;
  const std::size_t most = options_.max_body_bytes;
  if (visit.body.size() + piece.size() > most) {
    visit.answer_ = too_large(most);
  } else if (buffered_bytes_ + piece.size() >
             std::max(buffered_bodies * most, least_buffered_bytes)) {
    visit.answer_ = Answer::later("too many large requests are under way");
  } else {
    visit.body.append(piece);
    buffered_bytes_ += piece.size();
  }
  if (visit.answer_) drop_body(visit);
}

bool Server::end(Visit& visit) {
  if (!visit.answer_) {
    note_answer(visit, host_->serve(visit));
    drop_body(visit);
  }
  if (visit.answer_) return respond(visit);
  MHD_suspend_connection(visit.connection_);
  return true;
}

bool Server::respond(Visit& visit) {
  const Answer& answer = *visit.answer_;
  std::string text = answer.reason.empty() ? "" : answer.reason + '\n';
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
      MHD_create_response_from_buffer(text.size(), text.data(), MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response);
  if (!response) return false;
  if (!text.empty()) {
    MHD_add_response_header(response.get(), "Content-Type", "text/plain; charset=utf-8");
  }
  for (const auto& [name, value] : answer.headers) {
    MHD_add_response_header(response.get(), name, value.c_str());
  }
  return MHD_queue_response(visit.connection_, answer.status, response.get()) == MHD_YES;
}

void Server::note_answer(Visit& visit, std::optional<Answer> answer) {
  visit.answer_ = std::move(answer);
  visit.is_answered_ = visit.answer_.has_value();
  if (visit.is_answered_) ++owed_answers_;
}

void Server::drop_body(Visit& visit) {
  buffered_bytes_ -= visit.body.size();
  std::string().swap(visit.body);
}

void Server::forget(Visit& visit) {
  drop_body(visit);
  if (visit.is_answered_) --owed_answers_;
}

}  // namespace stela::http
