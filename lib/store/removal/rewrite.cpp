#include "store/removal/rewrite.hpp"

#include "base/errors.hpp"
#include "store/commit/amendment.hpp"
#include "store/commit/stream_heads.hpp"
#include "store/database/give_way.hpp"
#include "store/engine.hpp"
#include "store/read/outbox_reads.hpp"
#include "store/read/run_cursor.hpp"
#include "store/removal/piece.hpp"
#include "store/removal/removed.hpp"
#include "store/removal/span_types.hpp"

namespace stela {
namespace {

class Rewriter {
 public:
  Rewriter(const Store& store, const Rewrite& rewrite, std::uint64_t& changed)
      : store_(store), engine_(Engine::of(store)), rewrite_(rewrite), changed_(changed) {}

  Result<void> run() {
    while (seek_place()) {
      if (rewrite_.proceed) STELA_TRY(rewrite_.proceed(next_));
      const std::lock_guard lock(engine_.rewrite_mutex());
      STELA_TRY(engine_.with_view([&](const View& view) { return rewrite_span(view); }));
    }
    return {};
  }

 private:
  /// Moves on to a position that is wanted, if one is left.
  bool seek_place() {
    next_ = std::max(next_, engine_.publisher().removed() + 1);
    const auto place = std::ranges::lower_bound(rewrite_.places, next_, {}, &Span::last);
    if (place == rewrite_.places.end()) return false;
    next_ = std::max(next_, place->first);
    return next_ <= engine_.publisher().position();
  }

  Result<void> rewrite_span(const View& view) {
    Span span = Span::around(next_);
    SpanTypes types(span);
    span.last = std::min(span.last, view.last);
    // Pieces go forward and change only runs that it has passed, so one cursor serves them all.
    RunCursor runs(view.database, Access::sweep);
    do {
      Piece piece(view, rewrite_, span);
      do {
        const Run& run = *STELA_TRY(runs.at(next_));
        STELA_TRY(piece.add(run));
        next_ = run.is_gap() ? run.head.position + 1 : std::min(run.head.position, span.last) + 1;
      } while (!piece.is_full() && seek_place() && next_ <= span.last);
      if (!piece.changed().empty()) STELA_TRY(types.catch_up(view));
      STELA_TRY(store(view, piece, types));
      give_way_.offer();
    } while (seek_place() && next_ <= span.last);
    return {};
  }

  Result<void> store(const View& view, const Piece& piece, SpanTypes& types) {
    const bool removes = rewrite_.fate == Rewrite::Fate::removed;
    Publisher& publisher = engine_.publisher();
    const Position through = piece.removed_through(publisher.removed());
    if (piece.edits().empty() && through == publisher.removed()) return {};
    Removed removed = STELA_TRY(Removed::read(view.database));
    removed.through = through;
    if (removes && !piece.changed().empty()) {
      removed.events += piece.changed().size();
      removed.highest = std::max(removed.highest, piece.changed().back());
    }
    removed.unreclaimed_bytes += piece.removed_bytes();

    const auto make = [&](const View& written, BatchBuilder& batch, StreamHeads&) -> Result<void> {
      if (rewrite_.permit) STELA_TRY(rewrite_.permit());
      if (!piece.changed().empty()) {
        STELA_TRY(types.catch_up(written));
        types.change(piece.changed(), removes ? "" : erased_type, written.last, batch);
      }
      for (const auto& [place, value] : piece.edits()) batch.set(place.first, place.second, value);
      if (removed.events > 0) batch.set(Family::tables, Removed::key(), removed.encode());
      publisher.set_removed(through);
      return {};
    };
    STELA_TRY(amend(store_, {make}, {}, Durability::buffered));
    changed_ += piece.changed().size();
    return {};
  }

  const Store& store_;
  Engine& engine_;
  const Rewrite& rewrite_;
  std::uint64_t& changed_;
  Position next_{1};
  GiveWay give_way_;
};

Result<Removed> read_removed(const Store& store) {
  return Engine::of(store).with_view([](const View& view) { return Removed::read(view.database); });
}

}  // namespace

Result<void> rewrite_events(const Store& store, const Rewrite& rewrite, std::uint64_t& count) {
  return Rewriter(store, rewrite, count).run();
}

Result<void> set_closed(const Store& store, StreamName name, bool closed, const Commit& rows) {
  Commit commit = rows;
  const TableName table{closed_table, name.tenant};
  closed ? commit.put(table, name.stream, "") : commit.erase(table, name.stream);
  const auto make = [&](const View&, BatchBuilder&, StreamHeads& heads) -> Result<void> {
    Version& head = *STELA_TRY(heads.find(name.prefix()));
    if (head == 0) return make_error(ErrorCode::not_found, "there is no {}", name.quoted());
    heads.set_closed(head, closed);
    return {};
  };
  return amend(store, {make}, commit, Durability::durable);
}

Position removed_through(const Store& store) { return Engine::of(store).publisher().removed(); }

Result<Position> last_committed_before(const Store& store, Time time) {
  return Engine::of(store).with_view(
      [&](const View& view) { return last_committed_before(view, time, removed_through(store)); });
}

Result<std::uint64_t> count_removed(const Store& store) {
  return STELA_TRY(read_removed(store)).events;
}

Result<Position> highest_removed(const Store& store) {
  return STELA_TRY(read_removed(store)).highest;
}

bool is_reading_here() { return Engine::is_reading_here(); }

}  // namespace stela
