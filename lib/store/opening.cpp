#include "store/opening.hpp"

#include "base/errors.hpp"
#include "store/files/wal_chain.hpp"
#include "store/read/run_cursor.hpp"

namespace stela {

Result<Identity> read_identity(const Database& database) {
  const auto row =
      STELA_TRY(database.get(Family::tables, row_key(Identity::table, {}, Identity::row)));
  return Identity::decode(row.value_or(""));
}

Result<Head> read_checked_head(const Database& database, const Mark& mark, const WalChain& log) {
  const Head head = STELA_TRY(read_head(database));
  if (head.position < mark.synced.position) {
    return make_error(ErrorCode::damaged, "the store ends at position {}, and was synced up to {}",
                      head.position, mark.synced.position);
  }
  if (database.sequence() < mark.synced.sequence) {
    return make_error(ErrorCode::damaged, "the store lacks {} synced writes after position {}",
                      mark.synced.sequence - database.sequence(), head.position);
  }
  if (const Position joint = log.position_before(); joint > 0) {
    STELA_TRY(RunCursor(database, Access::keyed).at(joint));
  }
  return head;
}

}  // namespace stela
