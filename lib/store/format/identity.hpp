#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <stela/base/event.hpp>
#include <stela/base/result.hpp>

#include "base/uuid.hpp"

namespace stela {

inline std::chrono::milliseconds commit_millisecond(Time commit_time) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(commit_time.time_since_epoch());
}

/// What tells a store from all others, and the ids that it generates.
///
/// A generated id is a UUIDv7 that costs no space per event. It holds the commit time's
/// millisecond, 26 bits of the store's id, and a counter. The counter starts anew at a random
/// number each time the store is opened; records keep its distance from the position, as a salt.
struct Identity {
  Uuid id;
  std::string source;
  std::uint32_t epoch = 1;
  Position forked_after{};
  /// Empty unless a promotion has changed the source.
  std::string first_source{};

  static constexpr std::string_view table = "stela.store";
  static constexpr std::string_view row = "identity";

  static std::string default_source(const std::string& id) { return "urn:stela:" + id; }

  static Result<Identity> decode(const std::string& bytes);
  std::string encode() const;

  static std::uint64_t random_salt() { return Uuid::random().low & counter_mask >> 1; }

  EventIdView generated_id(Time commit_time, std::uint64_t salt, Position position) const {
    const auto millisecond = static_cast<std::uint64_t>(commit_millisecond(commit_time).count());
    return {millisecond << 16 | 0x7000 | (id.high & 0xFFF),
            (id.low & ~counter_mask) | ((salt + position.value) & counter_mask)};
  }

  struct GeneratedId {
    std::chrono::milliseconds commit_time;
    std::uint64_t counter;
  };

  /// The parts of `text`, if this store can have generated it.
  std::optional<GeneratedId> recognise(std::string_view text) const;

  /// A source, of which empty is the store's, as the id index spells it. It leaves out the one that
  /// the store was created with, so a promotion changes no key.
  std::string_view indexed_source(std::string_view event_source) const {
    if (event_source.empty()) event_source = source;
    return event_source == (first_source.empty() ? source : first_source) ? std::string_view()
                                                                          : event_source;
  }

 private:
  static constexpr std::uint64_t counter_mask = (std::uint64_t{1} << 48) - 1;
};

}  // namespace stela
