#pragma once

#include <optional>

#include <absl/container/inlined_vector.h>

#include <stela/base/result.hpp>
#include <stela/store/commit.hpp>

namespace stela {

struct Amendment;

/// A commit on its way through the store, and what became of it.
struct Request {
  const Commit* commit = nullptr;
  Durability durability = Durability::durable;
  const Amendment* amendment = nullptr;

  std::optional<Error> error = std::nullopt;
  Position position{};
  absl::InlinedVector<Version, 2> versions{};
  bool repeated = false;

  Result<Appended> appended() {
    if (error) return std::move(*error);
    return Appended{position, versions.front(), repeated};
  }

  Result<Committed> committed() {
    if (error) return std::move(*error);
    return Committed{position, {versions.begin(), versions.end()}, repeated};
  }
};

}  // namespace stela
