#pragma once

#include <string_view>
#include <vector>

#include <stela/base/result.hpp>

#include "schema/layout.hpp"

namespace stela::schema {

/// Finds enum and union values that a layout has no name for, which FlatBuffers' verifier lets
/// pass. Code that met one would take it for a value that it knows. Thread-safe.
class KnownValues {
 public:
  explicit KnownValues(Layout layout);
  KnownValues(const KnownValues&) = delete;
  KnownValues& operator=(const KnownValues&) = delete;

  /// `payload` has passed its generated verifier, which bounds the walk.
  Result<void> check(std::string_view payload) const;

  /// The root's fields in which such a value can lie.
  const std::vector<const Field*>& root_suspects() const { return suspects_.front(); }

 private:
  class Walk;

  Layout layout_;
  /// For each record, the fields in which such a value can lie.
  std::vector<std::vector<const Field*>> suspects_;
};

}  // namespace stela::schema
