#include "store/format/time_range.hpp"

#include "base/errors.hpp"

namespace stela {

Result<std::optional<TimeRange>> TimeRange::read(const Database& database, int level,
                                                 std::uint64_t span) {
  const auto value =
      STELA_TRY(database.get(Family::index, NumberedKey(time_prefix(level)).at(span)));
  if (!value) return std::nullopt;
  if (value->size() != sizeof(TimeRange)) {
    return make_error(ErrorCode::damaged, "the time index is malformed at position {}",
                      span << time_span_bits(level));
  }
  return load<TimeRange>(value->data());
}

}  // namespace stela
