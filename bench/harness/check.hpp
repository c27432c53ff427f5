#pragma once

#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include <fmt/core.h>

namespace stela::bench {

// A benchmark that throws is reported as failed, without figures.

inline void check(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

inline void check_count(std::string_view what, std::uint64_t found, std::uint64_t expected) {
  if (found != expected) {
    throw std::runtime_error(fmt::format("{}: {}, but expected {}", what, found, expected));
  }
}

/// Passes on what a system call returned, unless it failed.
template <class Status>
Status check_call(const char* call, Status status) {
  if (status < 0) throw std::system_error(errno, std::generic_category(), call);
  return status;
}

}  // namespace stela::bench
