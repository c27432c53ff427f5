#include "operations/wording.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "base/time_text.hpp"

namespace stela {

std::string grouped(std::uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string to_the_second(Time time) {
  return TimeText(std::chrono::floor<std::chrono::seconds>(time)).str();
}

std::string roughly(std::chrono::nanoseconds span) {
  using namespace std::chrono_literals;
  if (span >= 48h) return counted(span / 24h, "day");
  if (span >= 2h) return counted(span / 1h, "hour");
  if (span >= 2min) return counted(span / 1min, "minute");
  return counted(std::max(span, 0ns) / 1s, "second");
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(letter) ||
           std::string_view("_-./:@+,").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + '\'';
}

}  // namespace stela
