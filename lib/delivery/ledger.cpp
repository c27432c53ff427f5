#include "delivery/ledger.hpp"

#include <algorithm>
#include <utility>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "base/strings.hpp"

namespace stela {

std::string_view to_string(PublicationState state) {
  switch (state) {
    case PublicationState::pending: return "pending";
    case PublicationState::retrying: return "retrying";
    case PublicationState::held: return "held";
    case PublicationState::dead: return "dead";
    case PublicationState::published: return "published";
    case PublicationState::skipped: return "skipped";
    case PublicationState::excluded: return "excluded";
  }
  return "unknown";
}

namespace delivery {

void make_lane_key(std::string& key, std::string_view tenant, std::string_view stream,
                   Version version) {
  // Names have no control characters, so a zero byte ends them.
  key.assign(tenant).append(1, '\0').append(stream).append(1, '\0');
  put_sortable(key, version.value);
}

std::string Lane::key() const {
  std::string key;
  make_lane_key(key, tenant, stream, single ? version : Version());
  return key;
}

Publication Lane::first_event() const {
  using State = PublicationState;
  const State waiting = skipped ? State::skipped : troubled() ? State::retrying : State::pending;
  return {.position = position,
          .tenant = tenant,
          .stream = stream,
          .version = version,
          .state = dead ? State::dead : waiting,
          .attempts = attempts,
          .error = error,
          .time = failed_at};
}

Ledger::Ledger(Snapshot snapshot) : cursor_(std::move(snapshot.cursor)) {
  for (Lane& lane : snapshot.lanes) open(std::move(lane));
  mark_saved();
}

Cursor& Ledger::edit_cursor() {
  changes_.any = true;
  return cursor_;
}

void Ledger::move_cursor(Position position, Time now) {
  if (position <= cursor_.position) return;
  edit_cursor().position = position;
  changes_.moved_at = now;
}

const Lane* Ledger::find(std::string_view key) const {
  const auto found = lanes_.find(to_absl(key));
  return found == lanes_.end() ? nullptr : &found->second;
}

const Lane* Ledger::lane_of(std::string_view tenant, std::string_view stream,
                            Version version) const {
  if (lanes_.empty()) return nullptr;
  std::string key;
  for (const Version single : {version, Version()}) {
    make_lane_key(key, tenant, stream, single);
    if (const Lane* lane = find(key); lane != nullptr && lane->version <= version) return lane;
  }
  return nullptr;
}

void Ledger::open(Lane lane) {
  std::string key = lane.key();
  // A closed lane's row stays in the store until the next save.
  lane.stored = changes_.lanes.contains(key);
  const auto [place, is_new] = lanes_.try_emplace(std::move(key), std::move(lane));
  if (is_new) index(place->second);
}

void Ledger::edit(const Lane& lane, Visitor<Lane&> change) {
  const bool was_dead = lane.dead;
  unindex(lane);
  change(const_cast<Lane&>(lane));  // it is ours, and const only so that edits come through here
  index(lane);
  if (lane.dead && !was_dead) newly_dead_.push_back(lane.key());
}

void Ledger::advance(const Lane& lane, Version next, Position position, Time now) {
  // A lane that came and went between two saves has nothing to add to the cursor's own record, and
  // a skipped event has a record already.
  const Version first = lane.skipped ? lane.version + 1 : lane.version;
  if ((lane.stored || lane.troubled()) && first < next) {
    changes_.settlements.push_back({lane.tenant, lane.stream, first, next - 1, now, false,
                                    lane.attempts, lane.skipped ? "" : lane.error});
  }
  if (lane.single) {
    close(lane);
  } else {
    restart(lane, next, position);
  }
}

void Ledger::close(const Lane& lane) {
  unindex(lane);
  const std::string key = lane.key();
  changes_.any = true;
  if (lane.stored) {
    changes_.lanes.insert(key);
  } else {
    changes_.lanes.erase(key);
  }
  lanes_.erase(key);
}

Result<std::uint64_t> Ledger::redrive(const std::optional<std::vector<Position>>& positions) {
  const auto chosen = STELA_TRY(choose(positions));
  for (const Lane* lane : chosen) {
    edit(*lane, [](Lane& revived) {
      revived.dead = false;
      revived.redriven = true;
      revived.attempts = revived.tries = 0;
      revived.due = revived.tried_at = {};
    });
  }
  return chosen.size();
}

Result<std::uint64_t> Ledger::skip(const std::optional<std::vector<Position>>& positions,
                                   Time now) {
  const auto chosen = STELA_TRY(choose(positions));
  for (const Lane* lane : chosen) {
    changes_.settlements.push_back({lane->tenant, lane->stream, lane->version, lane->version, now,
                                    true, lane->attempts, lane->error});
    fresh_skips_.push_back(changes_.settlements.back());
    outdate_reads();
    restart(*lane, lane->version, lane->position);
    edit(*lane, [](Lane& settled) { settled.skipped = true; });
    if (!cursor_.announces_skips) drop_notice(*lane, now);
  }
  return chosen.size();
}

void Ledger::note(Intervention intervention) {
  changes_.any = true;
  changes_.interventions.push_back(std::move(intervention));
}

void Ledger::begin_reading() {
  fresh_skips_.clear();
  has_outdated_reads_ = false;
}

void Ledger::overrule(Settlement skip, Position position, Time now) {
  skip.skipped = false;
  skip.time = now;
  changes_.settlements.push_back(std::move(skip));
  note({.action = "late-skip",
        .detail = fmt::format("position {} was being sent, and has been delivered", position)});
}

void Ledger::announce_skips(bool announces, Time now) {
  if (announces == cursor_.announces_skips) return;
  edit_cursor().announces_skips = announces;
  for (const Lane* lane : std::vector(schedule_.begin(), schedule_.end())) {
    if (lane->skipped) drop_notice(*lane, now);
  }
}

void Ledger::drop_notice(const Lane& lane, Time now) {
  advance(lane, lane.version + 1, lane.position + 1, now);
}

Snapshot Ledger::snapshot() const {
  Snapshot copy{.cursor = cursor_};
  copy.lanes.reserve(lanes_.size());
  for (const auto& [key, lane] : lanes_) copy.lanes.push_back(lane);
  std::ranges::sort(copy.lanes, {}, &Lane::position);
  return copy;
}

void Ledger::mark_saved() {
  for (const std::string& key : changes_.lanes) {
    if (const auto found = lanes_.find(key); found != lanes_.end()) found->second.stored = true;
  }
  changes_ = {};
}

std::vector<Publication> Ledger::take_dead_letters() {
  std::vector<Publication> dead;
  for (const std::string& key : std::exchange(newly_dead_, {})) {
    if (const Lane* lane = find(key); lane != nullptr && lane->dead) {
      dead.push_back(lane->first_event());
    }
  }
  return dead;
}

void Ledger::index(const Lane& lane) {
  if (!lane.dead) schedule_.insert(&lane);
  if (lane.standing == Standing::suspect) suspects_.insert(&lane);
  if (lane.standing == Standing::doubted) doubted_.insert(&lane);
  changes_.any = true;
  changes_.lanes.insert(lane.key());
}

void Ledger::unindex(const Lane& lane) {
  schedule_.erase(&lane);
  suspects_.erase(&lane);
  doubted_.erase(&lane);
}

void Ledger::restart(const Lane& lane, Version version, Position position) {
  edit(lane, [&](Lane& rest) {
    rest = {.tenant = std::move(rest.tenant),
            .stream = std::move(rest.stream),
            .version = version,
            .position = position,
            .single = rest.single,
            .stored = rest.stored};
  });
}

Result<std::vector<const Lane*>> Ledger::choose(
    const std::optional<std::vector<Position>>& positions) const {
  std::set<Position> missing;
  if (positions) missing.insert(positions->begin(), positions->end());
  std::vector<const Lane*> chosen;
  for (const auto& [key, lane] : lanes_) {
    if (positions ? lane.troubled() && !lane.skipped && missing.erase(lane.position) != 0
                  : lane.dead) {
      chosen.push_back(&lane);
    }
  }
  if (missing.empty()) return chosen;
  return make_error(ErrorCode::not_found, "the event at position {} is neither dead nor retrying",
                    *missing.begin());
}

}  // namespace delivery
}  // namespace stela
