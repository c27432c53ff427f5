#include "store/audit.hpp"

#include <array>
#include <pwd.h>
#include <unistd.h>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "base/uuid.hpp"
#include "store/companion.hpp"

namespace stela {

std::string user_name(uid_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts;
  ::getpwuid_r(user, &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(user);
}

void audit(const Store& store, Commit& commit, std::string_view action, std::string_view target) {
  const Time::rep now = clock_of(store).time_since_epoch().count();
  const std::string& principal = current_context().principal;
  std::string key;
  put_sortable(key, ~static_cast<std::uint64_t>(now));  // the newest first
  put_fixed(key, Uuid::random().low);
  std::string row;
  put_fixed(row, now);
  put_text(row, principal.empty() ? user_name(::geteuid()) : principal);
  put_text(row, action);
  put_text(row, target);
  commit.put(audit_table, key, row);
}

Result<void> read_audit(const Store& store, Visitor<const AuditEntry&> visit) {
  bool damaged = false;
  STELA_TRY(non_owning(store).scan(audit_table, {}, [&](std::string_view, std::string_view row) {
    ByteReader in(row);
    const AuditEntry entry{.time = Time(Time::duration(in.fixed<Time::rep>())),
                           .who = std::string(in.text()),
                           .action = std::string(in.text()),
                           .target = std::string(in.text())};
    damaged = in.failed();
    return !damaged && visit(entry);
  }));
  if (damaged) return make_error(ErrorCode::damaged, "an entry of the audit trail is damaged");
  return {};
}

}  // namespace stela
