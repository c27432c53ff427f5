#pragma once

#include <string_view>
#include <utility>

#include <fmt/core.h>

#include <stela/base/result.hpp>

/// Yields the value of a `Result`, or returns its error from the enclosing function.
#define STELA_TRY(...)                              \
  __extension__({                                   \
    _Pragma("GCC diagnostic push");                 \
    _Pragma("GCC diagnostic ignored \"-Wshadow\""); \
    auto stela_tried = (__VA_ARGS__);               \
    _Pragma("GCC diagnostic pop");                  \
    if (!stela_tried) [[unlikely]] {                \
      return std::move(stela_tried).error();        \
    }                                               \
    std::move(stela_tried).value();                 \
  })

/// Aborts on a broken invariant, in every build: carrying on could store wrong data.
#define STELA_ASSERT(...) \
  ((__VA_ARGS__) ? void() : ::stela::abort_on_bug(#__VA_ARGS__, __FILE__, __LINE__))

namespace stela {

template <class... Args>
[[gnu::cold]] Error make_error(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  return {.code = code, .message = fmt::format(format, std::forward<Args>(args)...)};
}

/// An `io` error: `action`, then what `errno` says.
Error errno_error(std::string_view action);

/// `error` with "`place`: " before its message.
Error located(std::string_view place, Error error);

/// Describes the exception that is being handled.
std::string current_exception_text();

[[noreturn]] void abort_on_bug(const char* condition, const char* file, int line);

}  // namespace stela

template <class Sequence>
struct fmt::formatter<stela::Ordinal<Sequence>> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(stela::Ordinal<Sequence> ordinal, format_context& context) {
    // Not `format_to`, which clang 19 cannot link with a libfmt that g++ has built.
    auto out = context.out();
    for (const char digit : std::to_string(ordinal.value)) *out++ = digit;
    return out;
  }
};
