#pragma once

#include <memory>
#include <string>

#include <stela/base/result.hpp>

#include "store/database/database.hpp"
#include "store/files/mark.hpp"
#include "store/format/identity.hpp"
#include "store/format/records.hpp"

namespace stela {

class WalChain;

/// Reads the identity of a store whose creation has finished.
Result<Identity> read_identity(const Database& database);

/// The head of a database that has just been opened. It is damage if its history is shorter than
/// the mark says, or does not reach the log that was replayed onto it.
Result<Head> read_checked_head(const Database& database, const Mark& mark, const WalChain& log);

}  // namespace stela
