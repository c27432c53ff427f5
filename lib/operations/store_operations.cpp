#include <future>
#include <thread>

#include <stela/audit.hpp>

#include "operations/append.hpp"
#include "operations/import/piece_sender.hpp"
#include "operations/json_object.hpp"
#include "operations/operation.hpp"
#include "operations/reports.hpp"
#include "operations/schema_addition.hpp"
#include "store/companion.hpp"

namespace stela {
namespace {

Result<void> status(const Call& call) {
  call.report(to_json(STELA_TRY(status_of(call.store))));
  return {};
}

Result<void> list_audit(const Call& call) {
  std::uint64_t left =
      STELA_TRY(call.arguments.get("limit", argument::number)).value_or(UINT64_MAX);
  return read_audit(call.store, [&](const AuditEntry& entry) {
    return left-- != 0 && call.report(to_json(entry));
  });
}

Result<void> service(const Call& call) {
  call.report(to_json(service_of(call.store)));
  return {};
}

// Only closing the store ends a compaction, so this waits for it from aside.
Result<void> compact(const Call& call) {
  std::packaged_task compaction([store = non_owning(call.store)] { return store.compact(); });
  auto outcome = compaction.get_future();
  std::thread compactor(std::move(compaction));
  while (outcome.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (call.progress("compacting", 0)) continue;
    compactor.detach();
    return make_error(ErrorCode::closed, "interrupted; compacting goes on while the store is open");
  }
  compactor.join();
  STELA_TRY(outcome.get());
  call.report(JsonObject().number("events", call.store.position().value).str());
  return {};
}

using enum Operation::Needs;

constexpr Operation operations[] = {
    {"status", reader, "", status},
    {"service", reader, "", service},
    {"append", creator,
     "stream type data expect id time attr tag content-type schema-version tenant", append_event},
    {"import/piece", writer, "schema events", store_piece},
    {"schema/add", creator, "schema", add_schemas},
    {"compact", writer, "", compact},
    {"audit", reader, "limit", list_audit},
};

}  // namespace

Operations store_operations() { return operations; }

}  // namespace stela
