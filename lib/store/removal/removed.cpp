#include "store/removal/removed.hpp"

#include "base/errors.hpp"
#include "store/format/identity.hpp"

namespace stela {

Result<Removed> Removed::read(const Database& database) {
  const auto row = STELA_TRY(database.get(Family::tables, key()));
  if (!row) return Removed{};
  ByteReader in(*row);
  const Removed removed{in.varint(), in.varint(), in.varint(), in.varint()};
  if (in.failed()) return make_error(ErrorCode::damaged, "the record of removed events is damaged");
  return removed;
}

std::string Removed::key() { return row_key(Identity::table, {}, "removed"); }

std::string Removed::encode() const {
  std::string row;
  for (const std::uint64_t number : {through.value, events, unreclaimed_bytes, highest.value}) {
    put_varint(row, number);
  }
  return row;
}

}  // namespace stela
