#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "store/format/identity.hpp"

// Events' ids and sources follow from the store's identity, so one damaged block must not take it.
// Only a repair reads the copy.
namespace stela::salvage {

inline constexpr std::string_view identity_file = "stela.identity";

/// A failure is logged: a full disk must not keep the store from opening.
void keep_identity_copy(const std::string& folder, const Identity& identity);
std::optional<Identity> read_identity_copy(const std::string& folder);

}  // namespace stela::salvage
