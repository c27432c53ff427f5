#include <stela/audit.hpp>

#include "operations/operation.hpp"
#include "operations/reports.hpp"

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

using enum Operation::Needs;

constexpr Operation operations[] = {
    {"status", reader, "", status},
    {"audit", reader, "limit", list_audit},
};

}  // namespace

Operations store_operations() { return operations; }

}  // namespace stela
