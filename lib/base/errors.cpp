#include "base/errors.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace stela {

std::string_view to_string(ErrorCode code) {
  switch (code) {
    case ErrorCode::bad_input: return "bad_input";
    case ErrorCode::limit_exceeded: return "limit_exceeded";
    case ErrorCode::conflict: return "conflict";
    case ErrorCode::id_reused: return "id_reused";
    case ErrorCode::not_found: return "not_found";
    case ErrorCode::in_use: return "in_use";
    case ErrorCode::busy: return "busy";
    case ErrorCode::closed: return "closed";
    case ErrorCode::read_only: return "read_only";
    case ErrorCode::disk_full: return "disk_full";
    case ErrorCode::io: return "io";
    case ErrorCode::outcome_unknown: return "outcome_unknown";
    case ErrorCode::damaged: return "damaged";
    case ErrorCode::newer_format: return "newer_format";
    case ErrorCode::timed_out: return "timed_out";
    case ErrorCode::incompatible: return "incompatible";
    case ErrorCode::unreadable: return "unreadable";
    case ErrorCode::refused: return "refused";
    case ErrorCode::duplicate: return "duplicate";
    case ErrorCode::handler_failed: return "handler_failed";
    case ErrorCode::diverged: return "diverged";
    case ErrorCode::removed: return "removed";
    case ErrorCode::stream_closed: return "stream_closed";
    case ErrorCode::cancelled: return "cancelled";
    case ErrorCode::write_failed: return "write_failed";
  }
  return "unknown";
}

Error errno_error(std::string_view action) {
  return make_error(ErrorCode::io, "{}: {}", action, std::generic_category().message(errno));
}

Error located(std::string_view place, Error error) {
  error.message = fmt::format("{}: {}", place, error.message);
  return error;
}

std::string current_exception_text() {
  try {
    throw;
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception that is no std::exception";
  }
}

void abort_on_bug(const char* condition, const char* file, int line) {
  fmt::print(stderr, "stela: bug at {}:{}: {} does not hold\n", file, line, condition);
  std::abort();
}

}  // namespace stela
