#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <stela/base/result.hpp>

#include "schema/compatibility.hpp"
#include "schema/layout.hpp"

namespace stela::schema {

/// What registering a schema did.
enum class Registered { unchanged, added, revised, rolled_back };

/// The schemas under which one version of one type has been written.
///
/// Events do not say which revision wrote them. They need not, because the last revision reads the
/// bytes of all: each new one is checked against every earlier one.
struct History {
  std::string type{};
  std::uint32_t version = 0;
  std::vector<Layout> revisions{};
  /// The one registered last, which after a rollback is an earlier one.
  std::size_t current = 0;

  /// The bytes are not trusted.
  static Result<History> decode(std::string_view bytes);
  std::string encode() const;

  /// The layout that reads every event of this version.
  const Layout& newest() const { return revisions.back(); }

  /// Makes `layout` the current revision, or fails with `incompatible` and changes nothing.
  /// `declared` names the types in its file, if that is at hand.
  Result<Registered> admit(const Layout& layout, const Names& declared = {});
  /// Takes in the revisions of another store. If it fails, discard this history.
  Result<void> merge(const History& other);

  friend bool operator==(const History&, const History&) = default;
};

}  // namespace stela::schema
