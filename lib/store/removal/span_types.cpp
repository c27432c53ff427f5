#include "store/removal/span_types.hpp"

#include "base/errors.hpp"
#include "store/read/outbox_reads.hpp"

namespace stela {

Result<void> SpanTypes::catch_up(const View& view) {
  const Position next = span_.first + types_.size();
  const Position last = std::min(span_.last, view.last);
  if (next > last) return {};
  types_.resize(last.value - span_.first.value + 1);
  STELA_TRY(read_outbox(view, {.from = next, .to = last}, [&](const EventView& event) {
    types_[event.position.value - span_.first.value] = event.type;
  }));
  return {};
}

void SpanTypes::change(std::span<const Position> positions, std::string_view type, Position written,
                       BatchBuilder& batch) {
  TypeIndex index;
  std::set<std::string> stale = derive_keys(index);
  for (const Position position : positions) types_[position.value - span_.first.value] = type;
  index.clear();
  for (const std::string& key : derive_keys(index)) {
    if (stale.erase(key) == 0) batch.set(Family::index, key, "");
  }
  for (const std::string& key : stale) batch.set(Family::index, key, std::nullopt);
  if (written < span_.last) batch.indexes().replace_types(std::move(index));
}

std::set<std::string> SpanTypes::derive_keys(TypeIndex& index) const {
  std::set<std::string> keys;
  for (std::size_t offset = 0; offset < types_.size(); ++offset) {
    if (types_[offset].empty()) continue;
    index.add(types_[offset], span_.first + offset,
              [&](std::string_view key) { keys.emplace(key); });
  }
  return keys;
}

}  // namespace stela
