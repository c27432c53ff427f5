#include "admin/message.hpp"

#include "operations/json_object.hpp"

namespace stela::admin {
namespace {

unsigned status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::bad_input:
    case ErrorCode::limit_exceeded: return 400;
    case ErrorCode::not_found: return 404;
    case ErrorCode::conflict:
    case ErrorCode::in_use: return 409;
    case ErrorCode::removed: return 410;
    case ErrorCode::busy:
    case ErrorCode::closed:
    case ErrorCode::disk_full:
    case ErrorCode::read_only:
    case ErrorCode::write_failed:
    case ErrorCode::timed_out: return 503;
    default: return 500;
  }
}

}  // namespace

Response Response::refusal(unsigned status, std::string_view code, std::string_view message) {
  const std::string error = JsonObject().text("code", code).text("message", message).str();
  return {status, JsonObject().raw("error", error).str() + '\n'};
}

Response Response::failure(const Error& error) {
  return refusal(status_of(error.code), to_string(error.code), error.message);
}

}  // namespace stela::admin
