#pragma once

#include <concepts>
#include <functional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace stela {

/// Hears now and then how far a stage of long work has come, from 0 to 1. The function may return
/// nothing, or `false` to end the work at the next safe point.
class StageProgress {
 public:
  StageProgress() = default;

  template <std::invocable<std::string_view, double> Hear>
  StageProgress(Hear hear)
      : hear_([hear = std::move(hear)](std::string_view stage, double fraction) mutable -> bool {
          if constexpr (std::is_void_v<std::invoke_result_t<Hear&, std::string_view, double>>) {
            hear(stage, fraction);
            return true;
          } else {
            return hear(stage, fraction);
          }
        }) {}

  /// Says whether the work goes on.
  bool operator()(std::string_view stage, double fraction) const {
    return !hear_ || hear_(stage, fraction);
  }

 private:
  std::function<bool(std::string_view, double)> hear_;
};

}  // namespace stela
