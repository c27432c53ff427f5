#pragma once

#include <string>
#include <string_view>
#include <sys/types.h>

#include <stela/store/audit.hpp>

#include "store/tables.hpp"

namespace stela {

inline constexpr TableName audit_table = global_table("stela.audit");

/// The account's name, or its number if it has none.
std::string user_name(uid_t user);

/// Adds an entry to the audit trail, so that it is stored together with the action itself.
void audit(const Store& store, Commit& commit, std::string_view action, std::string_view target);

}  // namespace stela
