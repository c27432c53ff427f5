#pragma once

#include <functional>
#include <string_view>

#include <stela/store/store.hpp>

#include "domain/command_run.hpp"
#include "store/format/keys.hpp"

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

/// Has each running relay, subscription and inbox drop the events that it has read ahead, and waits
/// up to 10 s for the sends that are under way.
void expire_reads(const Store& store);

/// By stream, in a follower: the epoch of its last event, and the id of its store.
inline constexpr std::string_view owners_table = "stela.owners";

/// Whether the stream is another store's, whose versions only that one may give out.
Result<bool> is_followed(const Store& store, StreamName name);

/// Clears the errors that relays, subscriptions and inboxes have noted for these streams, since
/// they may quote a payload. Their failed events are tried again.
Result<void> clear_errors(const Store& store,
                          const std::function<Result<bool>(StreamName)>& selects);

/// Drops a tenant's rows of the user's own tables and of projections, and its idempotency keys.
Result<void> drop_own_rows(const Store& store, std::string_view tenant);

}  // namespace stela::removal
