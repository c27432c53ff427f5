#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <catch2/catch.hpp>

#include <stela/result.hpp>
#include <stela/types.hpp>

namespace stela::testing {

/// A new folder, removed with all that it holds when the test ends.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view bytes);

/// The path of a public data file. If it is absent the test is reported as skipped, and should
/// return.
std::optional<std::string> public_data(std::string_view name);

/// The path of a program of this build, such as "stela".
std::string program(std::string_view name);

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

/// Far enough away that only a hang reaches it.
inline Deadline patiently() { return std::chrono::steady_clock::now() + std::chrono::seconds(60); }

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
