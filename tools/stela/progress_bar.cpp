#include "progress_bar.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>
#include <utility>

#include <fmt/core.h>

namespace stela::cli {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

bool is_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return ::isatty(descriptor) != 0 && (kind == nullptr || kind != std::string_view("dumb"));
}

ProgressBar::ProgressBar()
    : next_drawing_(is_terminal(STDERR_FILENO) ? Clock::now() + 300ms : Clock::time_point::max()) {}

void ProgressBar::show(std::string_view stage, double fraction) {
  if (Clock::now() < next_drawing_) return;
  next_drawing_ = Clock::now() + 100ms;
  constexpr int width = 25;
  const int percent = static_cast<int>(std::clamp(fraction, 0.0, 1.0) * 100);
  const std::string line = fmt::format("{}{:<10} [{:<{}}] {:3}%", erase_line, stage,
                                       std::string(percent * width / 100, '='), width, percent);
  std::fputs(line.c_str(), stderr);
  drawn_ = true;
}

void ProgressBar::erase() {
  if (std::exchange(drawn_, false)) std::fwrite(erase_line.data(), 1, erase_line.size(), stderr);
}

}  // namespace stela::cli
