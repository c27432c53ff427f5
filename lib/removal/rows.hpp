#pragma once

#include <functional>
#include <string_view>

#include <stela/store.hpp>

#include "domain/command_run.hpp"
#include "store/keys.hpp"

// The rows that other parts keep about streams. None of these syncs.
namespace stela::removal {

Result<void> drop_snapshots(const Store& store, StreamName name, Commit& commit);

enum class Edit { none, changed, dropped };

/// Lets `edit` change or drop each idempotency key's record.
Result<void> edit_commands(
    const Store& store,
    const std::function<Result<Edit>(std::string_view tenant, domain::CommandRecord&)>& edit);

/// Drops what relays remember of events that retention has removed.
Result<void> trim_relay_histories(const Store& store);

/// Clears the errors that relays, subscriptions and inboxes have noted for these streams, since
/// they may quote a payload. Their failed events are tried again.
Result<void> clear_errors(const Store& store,
                          const std::function<Result<bool>(StreamName)>& selects);

/// Drops a tenant's rows of the user's own tables.
Result<void> drop_own_rows(const Store& store, std::string_view tenant);

}  // namespace stela::removal
