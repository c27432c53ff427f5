#include "relay/ledger_change.hpp"

#include <thread>

#include <absl/cleanup/cleanup.h>

#include "base/errors.hpp"
#include "delivery/parked.hpp"
#include "delivery/table_names.hpp"
#include "relay/relay_thread.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

using delivery::Ledger;

Result<void> try_change(const Store& store, const std::string& name,
                        const delivery::LedgerAction& action) {
  if (const auto relay = Tenancy::bound(store) ? nullptr : RelayThread::find(store, name)) {
    if (auto outcome = relay->runner().use_ledger(action, Durability::durable)) return *outcome;
  }
  return with_stopped_ledger(store, name, [&](Ledger& ledger) -> Result<void> {
    STELA_TRY(action(ledger));
    if (is_inbox(ledger.cursor())) {
      Commit settled;
      STELA_TRY(delivery::Parked(store, name).erase_settled(ledger, settled));
      STELA_TRY(store.commit(settled, Durability::buffered));
    }
    return delivery::Tables(store, name).save(ledger, Durability::durable);
  });
}

}  // namespace

Result<Ledger> stored_ledger(const Store& store, const std::string& name) {
  auto stored = STELA_TRY(delivery::Tables(store, name).load());
  if (stored) return Ledger(std::move(*stored));
  return make_error(ErrorCode::not_found, "the store has no relay named \"{}\"", name);
}

Result<void> with_stopped_ledger(const Store& store, const std::string& name,
                                 const delivery::LedgerAction& action) {
  STELA_TRY(claim_relay(store, name, std::make_shared<NameClaim>()));
  const absl::Cleanup release = [&] { detach(store, relay_key(name)); };
  Ledger ledger = STELA_TRY(stored_ledger(store, name));
  return action(ledger);
}

Result<void> change_ledger(const Store& store, const std::string& name,
                           const delivery::LedgerAction& action) {
  // The name is taken for a moment while a relay starts or stops, and by another change.
  for (const Deadline deadline = default_stop_deadline();;) {
    Result<void> changed = try_change(store, name, action);
    if (changed || changed.error().code != ErrorCode::in_use) return changed;
    if (Deadline::clock::now() >= deadline) return changed;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace stela
