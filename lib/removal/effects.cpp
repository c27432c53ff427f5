#include "removal/effects.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "consume/subscription_sink.hpp"
#include "delivery/table_names.hpp"
#include "delivery/tables.hpp"
#include "store/backup/effect_key.hpp"
#include "store/removal/rewrite.hpp"

// No restore stops before a removed event, so the work up to there is never undone. But a restore
// that undoes later work has the stream handled again from that event on, and needs the notes to
// pass over what had been done before it: after a redrive, or for an event that an upcaster split.
namespace stela::removal {
namespace {

using backup::Effect;
using backup::EffectKey;
using Mark = consume::SubscriptionSink::Mark;

constexpr TableName effects_table = global_table(backup::effects_table);

/// Where subscriptions have committed work after `floor` for events up to it, or still may.
class LateWork {
 public:
  static Result<LateWork> of(const Store& store, Position floor) {
    LateWork late;
    // The ledgers first: work that leaves them meanwhile has its note by then.
    STELA_TRY(late.add_ledgers(store));
    STELA_TRY(late.add_notes(store, floor));
    return late;
  }

  /// Whether a restore can have the event handled again.
  bool covers(std::string_view owner, const Mark& mark) const {
    const auto cursor = cursors_.find(owner);
    const auto first = first_versions_.find(key_of(owner, {mark.tenant, mark.stream}));
    return (cursor != cursors_.end() && mark.position > cursor->second) ||
           (first != first_versions_.end() && mark.version >= first->second);
  }

 private:
  static std::string key_of(std::string_view owner, StreamName name) {
    return delivery::owner_prefix(owner) + name.prefix();
  }

  void add(std::string_view owner, StreamName name, Version version) {
    Version& first = first_versions_.try_emplace(key_of(owner, name), version).first->second;
    first = std::min(first, version);
  }

  Result<void> add_ledgers(const Store& store) {
    for (const std::string& name : STELA_TRY(delivery::Tables::names(store))) {
      const auto ledger = STELA_TRY(delivery::Tables(store, name).load());
      if (!ledger) continue;
      cursors_.emplace(name, ledger->cursor.position);
      for (const auto& lane : ledger->lanes) add(name, {lane.tenant, lane.stream}, lane.version);
    }
    return {};
  }

  Result<void> add_notes(const Store& store, Position floor) {
    const std::string later(NumberedKey().at(floor.value + 1));
    return for_each_row(store, effects_table, {.from = later},
                        [&](std::string_view key, std::string_view row) -> Result<void> {
                          const EffectKey work = EffectKey::of(key);
                          if (work.effect != Effect::subscription) return {};
                          const Mark mark = STELA_TRY(Mark::decode(work.mark_key, row));
                          if (mark.position > floor) return {};
                          add(work.owner(), {mark.tenant, mark.stream}, mark.version);
                          return {};
                        });
  }

  std::map<std::string, Position, std::less<>> cursors_;
  std::map<std::string, Version> first_versions_;
};

}  // namespace

Result<void> trim_effects(const Store& store) {
  const Position floor = STELA_TRY(highest_removed(store));
  std::optional<LateWork> late;
  Commit commit;
  const auto trim = [&](std::string_view key, std::string_view row) -> Result<void> {
    if (const EffectKey work = EffectKey::of(key); work.effect == Effect::subscription) {
      if (!late) late = STELA_TRY(LateWork::of(store, floor));
      if (late->covers(work.owner(), STELA_TRY(Mark::decode(work.mark_key, row)))) return {};
    }
    return write_if_large(store, commit.erase(effects_table, key));
  };
  Result<void> trimmed;
  STELA_TRY(store.scan(effects_table, {}, [&](std::string_view key, std::string_view row) {
    return EffectKey::of(key).committed <= floor && (trimmed = trim(key, row));
  }));
  STELA_TRY(trimmed);
  if (!commit.empty()) STELA_TRY(store.commit(commit, Durability::buffered));
  return {};
}

}  // namespace stela::removal
