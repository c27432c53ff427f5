#include "operations/socket/protocol.hpp"

#include "base/bytes.hpp"

namespace stela::operator_socket {
namespace {

constexpr std::string_view greeting = "stela 1\n";

Error malformed(std::string_view what) {
  return make_error(ErrorCode::bad_input, "the {} on the store's socket is malformed", what);
}

}  // namespace

std::string encode(const Request& request) {
  std::string bytes(greeting);
  put_text(bytes, request.operation);
  put_varint(bytes, request.arguments.entries().size());
  for (const auto& [name, value] : request.arguments.entries()) {
    put_text(bytes, name);
    put_text(bytes, value);
  }
  put_text(bytes, request.via);
  return bytes;
}

Result<Request> decode_request(std::string_view bytes) {
  ByteReader in(bytes);
  if (in.bytes(greeting.size()) != greeting) {
    return make_error(ErrorCode::bad_input,
                      "the request is not from this release of stela; use the service's own");
  }
  Request request{.operation = std::string(in.text())};
  const std::uint64_t count = in.varint();
  if (count > max_arguments) {
    return make_error(ErrorCode::limit_exceeded, "the request has {} arguments; the limit is {}",
                      count, max_arguments);
  }
  for (std::uint64_t index = 0; index < count && !in.failed(); ++index) {
    std::string name(in.text());
    request.arguments.add(std::move(name), std::string(in.text()));
  }
  request.via = in.text();
  if (in.failed() || !in.at_end()) return malformed("request");
  return request;
}

std::string encode(const Reply& reply) {
  std::string bytes;
  put_fixed(bytes, reply.kind);
  put_text(bytes, reply.text);
  put_fixed(bytes, reply.fraction);
  if (reply.outcome) return bytes;
  const Error& error = reply.outcome.error();
  put_fixed(bytes, static_cast<std::uint8_t>(error.code));
  put_text(bytes, error.message);
  if (error.current_version) put_varint(bytes, error.current_version->value);
  return bytes;
}

Result<Reply> decode_reply(std::string_view bytes) {
  ByteReader in(bytes);
  Reply reply{.kind = in.fixed<Reply::Kind>(),
              .text = std::string(in.text()),
              .fraction = in.fixed<double>()};
  if (!in.at_end()) {
    Error error{static_cast<ErrorCode>(in.fixed<std::uint8_t>()), std::string(in.text())};
    if (!in.at_end()) error.current_version = in.varint();
    reply.outcome = std::move(error);
  }
  const bool is_known =
      reply.kind <= Reply::Kind::ended && reply.fraction >= 0 && reply.fraction <= 1;
  if (in.failed() || !in.at_end() || !is_known) return malformed("reply");
  return reply;
}

}  // namespace stela::operator_socket
