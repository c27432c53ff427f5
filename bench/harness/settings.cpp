#include "harness/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include <fmt/core.h>

namespace stela::bench {
namespace {

double parse_factor(std::string_view name, std::string_view text) {
  constexpr double highest = 100;
  double factor = 0;
  const auto* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, factor).ptr == end && factor > 0 && factor <= highest) {
    return factor;
  }
  throw std::invalid_argument(
      fmt::format("{} needs a number above 0 and up to {}, not '{}'", name, highest, text));
}

}  // namespace

bool Settings::accept(std::string_view flag) {
  const auto equals = flag.find('=');
  if (equals == std::string_view::npos) return false;
  const auto name = flag.substr(0, equals);
  const auto value = flag.substr(equals + 1);
  if (name == "--scale") {
    scale = parse_factor(name, value);
  } else if (name == "--time_scale") {
    time_scale = parse_factor(name, value);
  } else if (name == "--scratch") {
    scratch = value;
  } else if (name == "--fixtures") {
    fixtures = value;
  } else if (name == "--alone") {
    alone = value;
  } else if (name == "--ratios") {
    saved_results.emplace_back(value);
  } else if (name == "--message_db") {
    message_db = value;
  } else {
    return false;
  }
  return true;
}

std::vector<std::string> Settings::flags() const {
  return {fmt::format("--scale={}", scale), fmt::format("--time_scale={}", time_scale),
          "--scratch=" + scratch.string(), "--fixtures=" + fixtures.string()};
}

std::uint32_t Settings::count(std::uint32_t full) const {
  return static_cast<std::uint32_t>(std::max(1.0, std::round(full * scale)));
}

}  // namespace stela::bench
