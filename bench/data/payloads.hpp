#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/event.hpp>

#include "data/random.hpp"

namespace stela::bench {

enum class PayloadSize {
  usual,
  tiny,  ///< 16 bytes: one amount.
  huge,  ///< 1 MiB: an array of usual payloads.
};

struct EventShape {
  static constexpr std::size_t tags_if_tagged = 2;

  PayloadSize size = PayloadSize::usual;
  /// A random UUID.
  bool has_chosen_id = false;
  /// With one of 100,000 customers and one of 12 cities.
  bool is_tagged = false;
};

/// Makes a shop's events: JSON of about 260 bytes, 65 of them random.
///
/// Formatting is too slow for a timed loop, so the realistic part comes from a large pool that is
/// walked in order. The random part is new each time, so no payload ever repeats.
class Payloads {
 public:
  Payloads(std::uint64_t seed, EventShape shape);

  /// Sets what the shape asks for, reusing its memory.
  void fill(Event& event);

 private:
  struct Draft {
    std::string_view type;
    std::string json;
  };

  static const std::vector<Draft>& pool();

  /// Adds a usual payload to `json`, and returns its type.
  std::string_view add_usual(std::string& json);
  void fill_data(Event& event);

  const std::vector<Draft>& drafts_ = pool();
  EventShape shape_;
  Random random_;
  std::size_t next_draft_;
};

}  // namespace stela::bench
