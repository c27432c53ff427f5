#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <stela/transport/transport.hpp>

#include "store/companion.hpp"

namespace stela::consume {

/// How a source's messages are coming in.
struct Reception {
  /// "consumer" or "follower".
  std::string_view kind{};
  /// A follower goes by its topic.
  std::string name{};
  std::uint64_t received = 0;
  std::uint64_t unacknowledged = 0;
  /// The event time of the first of those.
  std::optional<Time> waiting_since{};
  /// Why the broker cannot be reached, if it cannot.
  std::string trouble{};
  /// Why it has stopped for good, if it has.
  std::string failure{};
};

/// A companion that reads from a broker.
class Receiver : public Companion {
 public:
  /// Thread-safe. It waits neither for the broker nor for the disk.
  virtual Reception reception() const = 0;
};

inline std::vector<Reception> receptions_of(const Store& store) {
  std::vector<Reception> all;
  for (const auto& [key, companion] : companions_of(store, "")) {
    if (const auto* receiver = dynamic_cast<const Receiver*>(companion.get())) {
      all.push_back(receiver->reception());
    }
  }
  return all;
}

}  // namespace stela::consume
