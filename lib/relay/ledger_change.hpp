#pragma once

#include <string>

#include <stela/store/store.hpp>

#include "delivery/runner.hpp"

namespace stela {

/// Fails with `not_found` if there is none.
Result<delivery::Ledger> stored_ledger(const Store& store, const std::string& name);

/// Runs `action` on the stored ledger, while nothing can start under its name.
Result<void> with_stopped_ledger(const Store& store, const std::string& name,
                                 const delivery::LedgerAction& action);

/// Changes the ledger of a relay, subscription or inbox, running or not, and syncs the change.
Result<void> change_ledger(const Store& store, const std::string& name,
                           const delivery::LedgerAction& action);

}  // namespace stela
