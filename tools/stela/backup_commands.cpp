#include <algorithm>
#include <filesystem>

#include <stela/store/backup.hpp>

#include "base/time_text.hpp"
#include "declaration.hpp"
#include "operations/restore/reports.hpp"
#include "progress_bar.hpp"
#include "signals.hpp"
#include "table.hpp"

namespace stela::cli {
namespace {

constexpr Help backup_help{"backup", "Add a backup of a store, which may be in use, to a folder",
                           R"(Examples:
  stela backup orders.db /backups/orders
  stela backup orders.db /backups/orders --keep 14)"};

constexpr Help backups_help{"backups", "List, check or prune the backups in a folder", R"(Examples:
  stela backups list /backups/orders
  stela backups check /backups/orders)"};

constexpr Help list_help{"list", "List the backups", R"(Examples:
  stela backups list /backups/orders)"};

constexpr Help check_help{"check", "Read every file of the backups, and check its checksum",
                          R"(Examples:
  stela backups check /backups/orders)"};

constexpr Help prune_help{"prune", "Delete all but the newest backups", R"(Examples:
  stela backups prune /backups/orders --keep 14)"};

constexpr Help restore_help{"restore", "Make a new store from a backup", R"(Examples:
  stela restore /backups/orders orders.db
  stela restore /backups/orders orders.db --until-position 1200
  stela restore /backups/orders orders.db --until-commit-time 2026-03-01T09:30:00Z

It cannot undo a delete or truncate that the backup already has, and refuses a point before one
unless --backup names that backup.)"};

constexpr Help repair_help{"repair", "Rebuild a damaged store from all that can be read of it",
                           R"(Examples:
  stela repair orders.db
  stela repair orders.db --accept-loss
  stela repair /data --into /mnt/spare/orders.db)"};

/// Shows the progress of `work`, and stops it at a signal.
auto with_progress(auto work) {
  ProgressBar bar;
  const std::stop_token stop = stop_on_signal();
  return work(StageProgress([&](std::string_view stage, double fraction) {
    bar.show(stage, fraction);
    return !stop.stop_requested();
  }));
}

Result<std::string> absolute_path(const std::string& text) {
  return std::filesystem::absolute(STELA_TRY(argument::name(text))).string();
}

std::string pruned_text(std::uint64_t backups, std::uint64_t bytes) {
  return fmt::format("Deleted {}, which freed {}.", counted(backups, "backup"),
                     counted(bytes, "byte"));
}

struct BackupCommand {
  std::string folder;
  Arguments arguments;

  Result<void> run(Invocation& call) {
    return call.perform("backup", arguments.add("dir", folder), [&](const Report& report) {
      if (report["pruned"]) {
        call.out.line(pruned_text(report["pruned"].number(), report["freed_bytes"].number()));
        return;
      }
      call.out.line(fmt::format("Backup {} reaches position {}. It took {} new of its {}.",
                                report["backup"].number(), report["position"].number(),
                                grouped(report["copied_bytes"].number()),
                                counted(report["bytes"].number(), "byte")));
    });
  }
};

struct ListCommand {
  std::string folder;
  bool checks = false;

  Result<void> run(Invocation& call) const {
    const auto check = [&](const StageProgress& progress) {
      return check_backups(folder, progress);
    };
    const auto backups = STELA_TRY(checks ? with_progress(check) : list_backups(folder));
    if (call.json) {
      for (const BackupInfo& backup : backups) call.out.line(to_json(backup));
    } else {
      show(call.out, backups);
    }
    const auto damaged = std::ranges::count_if(
        backups, [](const BackupInfo& backup) { return !backup.damage.empty(); });
    if (damaged == 0) return {};
    return make_error(ErrorCode::damaged,
                      "{} of {} cannot be restored; `stela backup --recheck` takes a sound one",
                      damaged, counted(backups.size(), "backup"));
  }

  void show(Output& out, const std::vector<BackupInfo>& backups) const {
    using enum Table::Align;
    if (backups.empty()) out.line("There is no backup yet.");
    Table table(out, {{"BACKUP", right},
                      {"TAKEN"},
                      {"POSITION", right},
                      {"BYTES", right},
                      {"NEW BYTES", right},
                      {checks ? "STATE" : ""}});
    for (const BackupInfo& backup : backups) {
      const bool is_known = !backup.store_id.empty();
      table.add({std::to_string(backup.number), is_known ? TimeText(backup.taken).str() : "",
                 is_known ? std::to_string(backup.position.value) : "",
                 is_known ? grouped(backup.bytes) : "",
                 is_known ? grouped(backup.copied_bytes) : "",
                 checks && backup.damage.empty() ? "sound" : backup.damage});
    }
  }
};

struct PruneCommand {
  std::string folder;
  std::uint32_t keep = 0;

  Result<void> run(Invocation& call) const {
    const Pruned pruned = STELA_TRY(prune_backups(folder, keep));
    call.out.line(call.json ? to_json(pruned) : pruned_text(pruned.backups, pruned.bytes));
    return {};
  }
};

struct RestoreCommand {
  std::string folder;
  std::string store;
  RestoreOptions options;

  Result<void> run(Invocation& call) {
    const Restored restored = STELA_TRY(with_progress([&](const StageProgress& progress) {
      options.progress = progress;
      return restore(folder, store, options);
    }));
    if (call.json) {
      call.out.line(to_json(restored));
      return {};
    }
    call.out.line(
        fmt::format("Restored backup {} up to position {}. The store is now in epoch {}, so back "
                    "it up to a new folder.",
                    restored.backup.number, restored.store.forked_after, restored.store.epoch));
    for (const std::string& note : restored.notes) call.out.line(printable(note));
    return {};
  }
};

struct RepairCommand {
  RepairOptions options;

  Result<void> run(Invocation& call) {
    options.lock_timeout = call.lock_timeout;
    const Repaired repaired = STELA_TRY(with_progress([&](const StageProgress& progress) {
      options.progress = progress;
      return repair(call.store_path, options);
    }));
    if (call.json) {
      call.out.line(to_json(repaired));
    } else {
      show(call.out, repaired);
    }
    if (repaired.outcome != Repaired::Outcome::refused) return {};
    return make_error(ErrorCode::damaged,
                      "nothing has changed; restore a backup, or repair with --accept-loss");
  }

  static void show(Output& out, const Repaired& repaired) {
    using Outcome = Repaired::Outcome;
    if (repaired.outcome == Outcome::sound)
      out.line("The store is sound, and nothing has changed.");
    for (const std::string& damage : repaired.damage) {
      out.line(out.paint(Colour::yellow, "damage: ") + printable(damage));
    }
    const std::string label =
        out.paint(Colour::red, repaired.outcome == Outcome::refused ? "would lose: " : "lost: ");
    for (const Loss& loss : repaired.losses) out.line(label + printable(loss.text));
    if (repaired.outcome != Outcome::repaired) return;
    for (const std::string& note : repaired.notes) out.line(printable(note));
    out.line(repaired.losses.empty()
                 ? fmt::format("Repaired up to position {}, and nothing was lost.",
                               repaired.store.position)
                 : fmt::format("Repaired with those losses. The store is now in epoch {}, so back "
                               "it up to a new folder.",
                               repaired.store.epoch));
    out.line(
        fmt::format("The damaged store is kept in {}. Delete it once you are content, as no "
                    "erasure reaches it.",
                    printable(repaired.original)));
  }
};

constexpr const char* folder_help = "The folder of the backups";

void declare_upkeep(Syntax group) {
  Declaration<ListCommand> list(group, list_help, Access::none);
  list.value("DIR", list->folder, argument::name, folder_help).required();

  Declaration<ListCommand> check(group, check_help, Access::none);
  check->checks = true;
  check.value("DIR", check->folder, argument::name, folder_help).required();

  Declaration<PruneCommand> prune(group, prune_help, Access::none);
  prune.value("DIR", prune->folder, argument::name, folder_help).required();
  prune.value("--keep N", prune->keep, argument::ordinal, "How many to keep").required();
}

}  // namespace

void declare_backups(Syntax program) {
  Declaration<BackupCommand> backup(program, backup_help, Access::writes);
  backup
      .value("DIR", backup->folder, absolute_path,
             "A new or empty folder, or one with this store's backups")
      .required();
  backup.pass("--keep N", argument::ordinal, "Then delete all but the newest N backups");
  backup.pass_flag("--recheck",
                   "Check the files shared with earlier backups, and replace damaged ones");

  declare_upkeep(program.group(backups_help));

  Declaration<RestoreCommand> restore(program, restore_help, Access::none);
  RestoreOptions& point = restore->options;
  restore.value("DIR", restore->folder, argument::name, folder_help).required();
  restore.value("STORE", restore->store, argument::name, "A new or empty folder for the store")
      .required();
  const Option position =
      restore.value("--until-position N", point.until_position, argument::number,
                    "The last position to keep, which must end a commit");
  restore
      .value("--until-commit-time TIME", point.until_commit_time, argument::time,
             "Keep the commits up to this commit time")
      .excludes(position);
  restore.value("--backup N", point.backup, argument::ordinal,
                "Which backup (the newest, or the oldest that reaches the point)");

  Declaration<RepairCommand> repair(program, repair_help, Access::writes);
  repair.flag("--accept-loss", repair->options.accept_loss,
              "Repair even if something is lost, and raise the epoch");
  repair.value("--into DIR", repair->options.into, argument::name,
               "Write the repaired store to this new folder instead");
}

}  // namespace stela::cli
