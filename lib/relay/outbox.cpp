#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stela/relay/relay.hpp>

#include "base/errors.hpp"
#include "delivery/table_names.hpp"
#include "relay/backlog.hpp"
#include "relay/ledger_change.hpp"
#include "relay/relay_thread.hpp"
#include "store/tenancy.hpp"

namespace stela {
namespace {

using delivery::Ledger;
using delivery::Snapshot;
using delivery::Tables;
using Positions = std::optional<std::vector<Position>>;

void record(Ledger& ledger, std::string action, std::string detail = {}) {
  ledger.note({current_context().principal, std::move(action), std::move(detail)});
}

std::vector<Position> dead_positions(const Ledger& ledger) {
  std::vector<Position> positions;
  for (const delivery::Lane& lane : ledger.snapshot().lanes) {
    if (lane.dead) positions.push_back(lane.position);
  }
  return positions;
}

std::string describe(std::span<const Position> positions) {
  const std::size_t shown = std::min<std::size_t>(positions.size(), 100);
  const std::size_t rest = positions.size() - shown;
  return fmt::format("position{} {}{}", shown == 1 ? "" : "s",
                     fmt::join(positions.first(shown), ", "),
                     rest == 0 ? "" : fmt::format(" and {} more", rest));
}

}  // namespace

/// Reaches a relay's ledger: the one in memory while it runs, and else the stored one.
class Outbox::LedgerAccess {
 public:
  LedgerAccess(const Store& store, const std::string& name, std::shared_ptr<RelayThread> own)
      : store_(store), name_(name), own_(std::move(own)), tables_(store, name) {}

  /// The relay that runs under the name, or else the handle's own, which has stopped.
  std::shared_ptr<RelayThread> thread() const {
    auto found = Tenancy::bound(store_) ? nullptr : RelayThread::find(store_, name_);
    return found ? found : own_;
  }

  const Tables& tables() const { return tables_; }

  Result<Snapshot> snapshot() const {
    const auto relay = thread();
    std::optional<Snapshot> running = relay ? relay->runner().snapshot() : std::nullopt;
    if (running) return std::move(*running);
    return STELA_TRY(stored_ledger(store_, name_)).snapshot();
  }

  Result<void> change(const delivery::LedgerAction& action) const {
    return change_ledger(store_, name_, action);
  }

  Result<void> set_paused(bool paused) const {
    return change([&](Ledger& ledger) -> Result<void> {
      ledger.edit_cursor().paused = paused;
      record(ledger, paused ? "pause" : "resume");
      return {};
    });
  }

  Result<std::uint64_t> redrive(const Positions& positions) const {
    return change_events("redrive", positions,
                         [&](Ledger& ledger) { return ledger.redrive(positions); });
  }

  Result<std::uint64_t> skip(const Positions& positions) const {
    return change_events("skip", positions, [&](Ledger& ledger) {
      return ledger.skip(positions, std::chrono::system_clock::now());
    });
  }

  Result<void> remove() const {
    const auto forget = [&](Ledger& /*ledger*/) { return tables_.remove(); };
    if (const auto relay = thread()) {
      if (relay != own_ && is_inbox(STELA_TRY(snapshot()).cursor)) {
        return make_error(ErrorCode::in_use,
                          "the consumer of \"{}\" is running, and would wait for it; stop it first",
                          name_);
      }
      // However that ends, the relay has let go of its ledger.
      (void)relay->stop(default_stop_deadline());
      // Its owner may close the store at that. Then no name can be claimed, and none need be.
      Result<void> removed = with_stopped_ledger(store_, name_, forget);
      return !removed && removed.error().code == ErrorCode::closed ? tables_.remove() : removed;
    }
    return with_stopped_ledger(store_, name_, forget);
  }

 private:
  Result<std::uint64_t> change_events(
      const char* verb, const Positions& positions,
      const std::function<Result<std::uint64_t>(Ledger&)>& action) const {
    std::uint64_t count = 0;
    STELA_TRY(change([&](Ledger& ledger) -> Result<void> {
      const std::vector<Position> chosen = positions ? *positions : dead_positions(ledger);
      count = STELA_TRY(action(ledger));
      if (count != 0) record(ledger, verb, describe(chosen));
      return {};
    }));
    return count;
  }

  const Store& store_;
  const std::string& name_;
  std::shared_ptr<RelayThread> own_;
  Tables tables_;
};

// A tenant's handle stays as it is, and so is refused the tables.
Outbox::Outbox(const Store& store, std::string name)
    : store_(Tenancy::bound(store) ? store : Tenancy::whole(store)), name_(std::move(name)) {}

Result<std::vector<std::string>> Outbox::names(const Store& store) { return Tables::names(store); }

Result<RelayStatus> Outbox::status() const {
  const LedgerAccess relay = access();
  RelayStatus status = STELA_TRY(backlog::status(store_, name_, STELA_TRY(relay.snapshot())));
  const auto thread = relay.thread();
  status.running = thread && thread->is_running();
  return status;
}

Result<void> Outbox::list(Visitor<const Publication&> visit) const {
  const Snapshot ledger = STELA_TRY(access().snapshot());
  return backlog::list(store_, name_, ledger, visit);
}

Result<Publication> Outbox::publication(Position position) const {
  const LedgerAccess relay = access();
  const Snapshot ledger = STELA_TRY(relay.snapshot());
  if (is_inbox(ledger.cursor)) {
    return make_error(ErrorCode::bad_input, "\"{}\" is an inbox, which publishes nothing", name_);
  }
  std::optional<RecordedEvent> event;
  if (position != 0) {
    STELA_TRY(store_.read_all({.from = position, .to = position},
                              [&](const EventView& found) { event.emplace(found); }));
  }
  if (!event) return make_error(ErrorCode::not_found, "there is no event at position {}", position);
  Publication publication = STELA_TRY(backlog::look_up(*event, ledger, relay.tables()));
  // An event with a history was selected when that happened, whatever the filter says now.
  const auto thread = relay.thread();
  if (thread && publication.error.empty() && thread->runner().shaper().leaves_out(*event)) {
    publication.state = PublicationState::excluded;
    publication.time.reset();
  }
  return publication;
}

Result<void> Outbox::pause() const { return access().set_paused(true); }

Result<void> Outbox::resume() const { return access().set_paused(false); }

Result<std::uint64_t> Outbox::redrive(const std::vector<Position>& positions) const {
  return access().redrive(positions);
}

Result<std::uint64_t> Outbox::skip(const std::vector<Position>& positions) const {
  return access().skip(positions);
}

Result<std::uint64_t> Outbox::redrive_all() const { return access().redrive(std::nullopt); }

Result<std::uint64_t> Outbox::skip_all() const { return access().skip(std::nullopt); }

Result<void> Outbox::retarget(const Destination& destination) const {
  if (const auto running = access().thread(); running && running->is_running()) {
    return make_error(ErrorCode::in_use,
                      "\"{}\" is running, and takes another destination only at a restart; stop "
                      "it, retarget it, and start it with the new one",
                      name_);
  }
  return access().change([&](Ledger& ledger) -> Result<void> {
    if (is_inbox(ledger.cursor())) {
      return make_error(ErrorCode::bad_input, "\"{}\" is an inbox, which has no target", name_);
    }
    ledger.edit_cursor().destination = destination;
    record(ledger, "retarget",
           destination.kind.empty() ? "" : "to " + destination.kind + ' ' + destination.topic);
    return {};
  });
}

Result<void> Outbox::remove() const { return access().remove(); }

Outbox::LedgerAccess Outbox::access() const { return {store_, name_, thread_}; }

}  // namespace stela
