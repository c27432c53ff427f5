#include "store/repair/salvage.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "store/audit.hpp"
#include "store/backup/draft.hpp"
#include "store/companion.hpp"
#include "store/files/folder.hpp"
#include "store/repair/identity_copy.hpp"
#include "store/repair/patches.hpp"
#include "store/repair/rows.hpp"

namespace stela::salvage {
namespace {

using backup::Draft;

Result<void> check_is_store(const std::string& folder) {
  const auto holds = [&](std::string_view name) {
    return backup::size_of(path_in(folder, name)).has_value();
  };
  if (holds(Mark::file_name) || holds(identity_file) || holds(lock_name)) return {};
  return make_error(ErrorCode::not_found, "there is no store at {}", folder);
}

/// What is wrong with a store whose files all pass their checksums, if anything.
Result<std::optional<std::string>> find_flaw(const std::string& folder,
                                             const StageProgress& progress) {
  const Result<Store> store = open_bare(folder, {.mode = OpenMode::read_only});
  const Result<Verified> verified = store ? store->verify(progress) : store.error();
  if (verified) return std::nullopt;
  if (verified.error().code != ErrorCode::damaged) return verified.error();
  return verified.error().message;
}

/// Where a stream's last events are lost, no later one tells of them.
Loss unnamed_streams(const Remains& remains, const std::string& lost_stream) {
  const auto name_of = [](const std::string& key) {
    return StreamName::of(key_prefix(key)).quoted();
  };
  const auto is_named = [](const std::string& key) {
    return key.size() > key_number_bytes && !key.starts_with(tag_mark);
  };
  std::string where;
  for (const Hole& hole : remains.holes(Family::streams)) {
    if (remains.has_broken_log() || hole.first.key.starts_with(tag_mark)) continue;
    where +=
        fmt::format("{} from {} to {}", where.empty() ? "; by name, they are" : ", or",
                    is_named(hole.first.key) ? name_of(hole.first.key) : "the first stream",
                    hole.last && is_named(hole.last->key) ? name_of(hole.last->key) : "the last");
  }
  return {.text =
              fmt::format("at the other lost positions, the last versions of streams that cannot "
                          "be named; their placeholders go into the stream \"{}\"{}",
                          lost_stream, where)};
}

bool has_unnamed(const std::vector<Loss>& losses) {
  std::uint64_t positions = 0;
  std::uint64_t versions = 0;
  for (const Loss& loss : losses) {
    if (loss.kind == Loss::Kind::positions) positions += loss.last - loss.first + 1;
    if (loss.kind == Loss::Kind::versions) versions += loss.last - loss.first + 1;
  }
  return positions > versions;
}

/// One repair of a store that is known to be damaged.
class Rebuild {
 public:
  Rebuild(const std::string& folder, const Remains& remains, const RepairOptions& options,
          const Draft& draft, Repaired& report)
      : folder_(folder),
        remains_(remains),
        options_(options),
        draft_(draft),
        report_(report),
        rows_(remains) {}

  /// Says whether it has written the draft's store.
  Result<bool> write() {
    STELA_TRY(rows_.survey());
    Identity identity = find_identity();
    History history(remains_, identity);
    STELA_TRY(history.gather(STELA_TRY(draft_.scratch("by-position")), options_.progress));
    const std::string lost_stream = fmt::format("stela.lost-{}", identity.epoch);
    Patches patches(history, lost_stream);
    STELA_TRY(patches.plan(STELA_TRY(draft_.scratch("by-stream")), options_.progress));

    add_losses(patches.losses());
    if (has_unnamed(patches.losses())) add_losses({unnamed_streams(remains_, lost_stream)});
    add_losses(rows_.losses(patches.has_removals()));
    if (!report_.losses.empty()) {
      if (!options_.accept_loss) return false;
      ++identity.epoch;
      identity.forked_after = patches.last_sure();
    }
    aftermath_ = {.lost_events = !patches.losses().empty(),
                  .lost_lanes = rows_.may_lack(ended("stela.lanes"))};
    add_notes(patches);

    backup::StoreBuilder builder(draft_.store(), identity);
    STELA_TRY(builder.begin());
    STELA_TRY(patches.write(builder, options_.progress));
    STELA_TRY(remains_.scan(Family::ids, [&](const Remains::Found& id) {
      return builder.offer_id(id.key, id.value, history.last());
    }));
    STELA_TRY(rows_.write(builder, history.last()));
    STELA_TRY(builder.finish());
    return true;
  }

  Result<void> finish(const Mend& mend) {
    const Store store = STELA_TRY(open_bare(draft_.store(), {.mode = OpenMode::existing}));
    if (auto verified = store.verify(options_.progress); !verified) {
      if (verified.error().code != ErrorCode::damaged) return std::move(verified).error();
      return located("what is left makes no sound store, so nothing has changed",
                     std::move(verified).error());
    }
    STELA_TRY(mend(store, aftermath_, report_.notes));
    Commit commit;
    audit(store, commit, "repair",
          report_.losses.empty() ? "nothing was lost"
                                 : "lost " + report_.losses.front().text +
                                       (report_.losses.size() > 1 ? ", and more" : ""));
    STELA_TRY(store.commit(commit));
    report_.store = store.info();
    return store.close();
  }

 private:
  Identity find_identity() {
    const std::optional<Identity>& row = rows_.identity();
    if (row && !rows_.is_identity_doubtful()) return *row;
    if (std::optional<Identity> copy = read_identity_copy(folder_)) return *std::move(copy);
    if (row) {
      add_losses({{.text = fmt::format(
                       "the store's latest epoch and source: the epoch starts over after {}, which "
                       "an older record has, so followers may have seen it before",
                       row->epoch)}});
      return *row;
    }
    add_losses({{.text = "the store's id, source and epoch, so events get other generated ids and "
                         "another source, and the epoch starts over"}});
    const Uuid id = Uuid::random();
    return {id, Identity::default_source(id.str())};
  }

  void add_losses(const std::vector<Loss>& losses) {
    report_.losses.insert(report_.losses.end(), losses.begin(), losses.end());
  }

  void add_notes(const Patches& patches) {
    std::vector<std::string>& notes = report_.notes;
    notes.emplace_back("Both copies of each event and all indexes were written anew.");
    if (patches.events_from_streams() > 0) {
      notes.push_back(fmt::format("The copies in the streams stood in for {} events of the outbox.",
                                  patches.events_from_streams()));
    }
    if (rows_.drops_projections())
      notes.emplace_back("Projections are built anew when they next start.");
    if (!remains_.has_mark()) {
      notes.emplace_back(
          "Without the mark, nothing tells whether the end of the log was missing too.");
    }
    if (!remains_.has_manifest()) {
      notes.emplace_back(
          "Every table file in the folder was used. Without the manifest, nothing tells whether a "
          "file of rows was missing too.");
    }
  }

  const std::string& folder_;
  const Remains& remains_;
  const RepairOptions& options_;
  const Draft& draft_;
  Repaired& report_;
  Rows rows_;
  Aftermath aftermath_;
};

/// The lock moves with the name, or a writer that waits for it would hold the wrong one.
Result<std::string> take_over(const Draft& draft, const std::string& folder) {
  const std::string lock = path_in(draft.store(), lock_name);
  if (::unlink(lock.c_str()) != 0 ||
      ::link(path_in(folder, lock_name).c_str(), lock.c_str()) != 0) {
    return errno_error("cannot create " + lock);
  }
  std::string original = STELA_TRY(draft.replace());
  backup::remove_tree(path_in(original, lock_name));
  return original;
}

}  // namespace

Result<Repaired> salvage_store(const std::string& path, const RepairOptions& options,
                               const Mend& mend) {
  const std::string folder = STELA_TRY(backup::real_path(path));
  STELA_TRY(check_is_store(folder));
  const std::string target =
      options.into.empty() ? folder : STELA_TRY(backup::real_path(options.into));
  if (!options.into.empty()) {
    if (backup::is_within(target, folder)) {
      return make_error(ErrorCode::bad_input, "{} is inside the store; choose a folder outside it",
                        target);
    }
    STELA_TRY(backup::check_vacant(target));
  }
  const FileDescriptor lock = STELA_TRY(lock_folder(folder, options.lock_timeout));

  Remains remains;
  STELA_TRY(remains.read(folder, options.progress));
  Repaired report{.damage = remains.damage()};
  if (report.damage.empty()) {
    const std::optional<std::string> flaw = STELA_TRY(find_flaw(folder, options.progress));
    if (!flaw) return report;
    report.damage.push_back(*flaw);
  }

  const Draft draft = STELA_TRY(Draft::begin(target));
  Rebuild rebuild(folder, remains, options, draft, report);
  report.outcome = Repaired::Outcome::refused;
  if (!STELA_TRY(rebuild.write())) return report;
  STELA_TRY(rebuild.finish(mend));
  if (target != folder) STELA_TRY(draft.publish());
  report.original = target == folder ? STELA_TRY(take_over(draft, folder)) : folder;
  report.outcome = Repaired::Outcome::repaired;
  return report;
}

}  // namespace stela::salvage
