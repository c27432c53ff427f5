#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <catch2/catch.hpp>

#include <stela/base/result.hpp>
#include <stela/base/types.hpp>

#include "support/files.hpp"
#include "support/patience.hpp"

namespace stela::testing {

/// The path of a public data file. If it is absent the test is reported as skipped, and should
/// return.
std::optional<std::string> public_data(std::string_view name);

/// The path of a program of this build, such as "stela".
std::string program(std::string_view name);

/// The path of a file below tests/, such as "http/sender.mjs".
std::string script(std::string_view name);

/// The code of a failed result; nothing if it succeeded.
template <class T>
std::optional<ErrorCode> code_of(const Result<T>& result) {
  return result ? std::nullopt : std::optional(result.error().code);
}

/// The message of a failed result; empty if it succeeded.
template <class T>
std::string message_of(const Result<T>& result) {
  return result ? std::string() : result.error().message;
}

inline Time seconds_after_epoch(std::int64_t seconds) {
  return Time(std::chrono::seconds(seconds));
}

}  // namespace stela::testing

template <class Sequence>
struct Catch::StringMaker<stela::Ordinal<Sequence>> {
  static std::string convert(stela::Ordinal<Sequence> place) { return std::to_string(place.value); }
};

template <>
struct Catch::StringMaker<std::optional<stela::ErrorCode>> {
  static std::string convert(std::optional<stela::ErrorCode> code) {
    return code ? std::string(to_string(*code)) : "success";
  }
};

template <class T>
struct Catch::StringMaker<stela::Result<T>> {
  static std::string convert(const stela::Result<T>& result) {
    return result ? "success" : result.error().message;
  }
};
