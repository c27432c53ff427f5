#pragma once

#include <chrono>
#include <string_view>

namespace stela::cli {

/// Whether it is a terminal that understands escape sequences.
bool is_terminal(int descriptor);

inline constexpr std::string_view erase_line = "\r\x1b[K";

/// Appears on standard error, if that is a terminal, once the work has taken a noticeable time. It
/// leaves nothing behind.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void show(std::string_view stage, double fraction);
  void erase();

 private:
  std::chrono::steady_clock::time_point next_drawing_;
  bool drawn_ = false;
};

}  // namespace stela::cli
