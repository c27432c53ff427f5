#include <array>

#include <stela/store/backup.hpp>

#include "operations/operation.hpp"
#include "operations/restore/reports.hpp"

namespace stela {
namespace {

Result<void> run_backup(const Call& call) {
  const std::string folder = STELA_TRY(call.arguments.required("dir"));
  if (!folder.starts_with('/')) {
    return make_error(ErrorCode::bad_input,
                      "dir must be an absolute path, as the service that takes the backup has its "
                      "own working directory");
  }
  const auto keep = STELA_TRY(call.arguments.get("keep", argument::ordinal));
  const BackupOptions options{.recheck = call.arguments.flag("recheck"), .progress = call.progress};
  call.report(to_json(STELA_TRY(back_up(call.store, folder, options))));
  if (keep) call.report(to_json(STELA_TRY(prune_backups(folder, *keep))));
  return {};
}

constexpr std::array operations{
    Operation{"backup", Operation::Needs::writer, "dir keep recheck", run_backup}};

}  // namespace

Operations backup_operations() { return operations; }

}  // namespace stela
