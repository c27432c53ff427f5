#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/event.hpp>

#include "data/random.hpp"

namespace stela::bench {

/// Makes a shop's events: JSON of about 260 bytes, 65 of them random.
///
/// Formatting is too slow for a timed loop, so the realistic part comes from a large pool that is
/// walked in order. The random part is new each time, so no payload ever repeats.
class Payloads {
 public:
  explicit Payloads(std::uint64_t seed);

  /// Sets the type and the data, reusing their memory.
  void fill(Event& event);

 private:
  struct Draft {
    std::string_view type;
    std::string json;
  };

  static const std::vector<Draft>& pool();

  const std::vector<Draft>& drafts_ = pool();
  Random random_;
  std::size_t next_draft_;
};

}  // namespace stela::bench
