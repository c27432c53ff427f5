#include "follow/lineage.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "store/tables.hpp"

namespace stela::following {
namespace {

constexpr TableName lineages_table = global_table("stela.lineages");

}  // namespace

Result<Lineage> Lineage::load(const Store& store, const std::string& store_id) {
  Lineage lineage;
  lineage.store_id_ = store_id;
  lineage.loaded_row_ = STELA_TRY(store.get(lineages_table, store_id));
  const std::string row = lineage.loaded_row_.value_or("");
  ByteReader in(row);
  while (!in.at_end()) {
    Epoch& epoch = lineage.epochs_[static_cast<std::uint32_t>(in.varint())];
    epoch = {.highest = in.varint(), .forked_after = in.varint()};
  }
  if (in.failed()) return Error{ErrorCode::damaged, "a followed store's record is malformed"};
  lineage.last_followed_ = lineage.tip().first;
  // Once a later epoch has added events, the store's positions are no longer its own epoch's.
  if (const StoreInfo own = store.info(); own.id == store_id && lineage.tip().first <= own.epoch) {
    lineage.note({.store_epoch = own.epoch, .forked_after = own.forked_after}, own.position);
  }
  return lineage;
}

Result<std::vector<std::string>> Lineage::store_ids(const Store& store) {
  std::vector<std::string> ids;
  STELA_TRY(store.scan(lineages_table, {}, [&](std::string_view id, std::string_view /*row*/) {
    ids.emplace_back(id);
  }));
  return ids;
}

Result<void> Lineage::check(const Sender& sender, Position position) const {
  const std::uint32_t number = sender.store_epoch;
  if (const Position end = epoch(number + 1).forked_after; end != 0 && position > end) {
    return make_error(ErrorCode::diverged,
                      "it has position {} in epoch {} of the store {}, but epoch {} took over "
                      "after position {}",
                      position, number, store_id_, number + 1, end);
  }
  if (sender.forked_after == 0) return {};
  if (const Position held = epoch(number - 1).highest; held > sender.forked_after) {
    return make_error(ErrorCode::diverged,
                      "it is from epoch {} of the store {}, which took over after position {}, but "
                      "this store has position {} of the epoch before",
                      number, store_id_, sender.forked_after, held);
  }
  if (const Position known = epoch(number).forked_after;
      known != 0 && known != sender.forked_after) {
    return make_error(ErrorCode::diverged,
                      "two successors of the store {} have epoch {}, one after position {} and one "
                      "after {}",
                      store_id_, number, known, sender.forked_after);
  }
  return {};
}

void Lineage::note(const Sender& sender, Position position) {
  Epoch& epoch = epochs_[sender.store_epoch];
  epoch.highest = std::max(epoch.highest, position);
  epoch.forked_after = std::max(epoch.forked_after, sender.forked_after);
}

void Lineage::save(Commit& commit) const {
  std::string row;
  for (const auto& [number, epoch] : epochs_) {
    put_varint(row, number);
    put_varint(row, epoch.highest.value);
    put_varint(row, epoch.forked_after.value);
  }
  if (row == loaded_row_.value_or("")) return;
  commit.expect_row(lineages_table, store_id_, loaded_row_).put(lineages_table, store_id_, row);
}

std::pair<std::uint32_t, Position> Lineage::tip() const {
  if (epochs_.empty()) return {};
  return {epochs_.rbegin()->first, epochs_.rbegin()->second.highest};
}

Lineage::Epoch Lineage::epoch(std::uint32_t number) const {
  const auto found = epochs_.find(number);
  return found == epochs_.end() ? Epoch() : found->second;
}

}  // namespace stela::following
