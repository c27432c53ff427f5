#pragma once

#include <stela/relay/relay.hpp>

#include "delivery/ledger.hpp"
#include "delivery/tables.hpp"

// Answers about single events, worked out from a ledger, which only knows where lanes begin.
namespace stela::backlog {

Result<RelayStatus> status(const Store& store, const std::string& name,
                           const delivery::Snapshot& ledger);

Result<void> list(const Store& store, const std::string& name, const delivery::Snapshot& ledger,
                  Visitor<const Publication&> visit);

/// It knows nothing of filters.
Result<Publication> look_up(const EventView& event, const delivery::Snapshot& ledger,
                            const delivery::Tables& tables);

}  // namespace stela::backlog
