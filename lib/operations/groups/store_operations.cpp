#include <stela/store/audit.hpp>

#include "operations/groups/append.hpp"
#include "operations/groups/schema_addition.hpp"
#include "operations/import/piece_sender.hpp"
#include "operations/json_object.hpp"
#include "operations/operation.hpp"
#include "operations/reports.hpp"
#include "store/database/compaction.hpp"

namespace stela {
namespace {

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

Result<void> compact(const Call& call) {
  STELA_TRY(compact_while(call.store, [&] { return call.progress("compacting", 0); }));
  call.report(JsonObject().number("events", call.store.position().value).str());
  return {};
}

using enum Operation::Needs;

constexpr Operation operations[] = {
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
