#include "store/commit/disk_guard.hpp"

#include <algorithm>
#include <sys/statvfs.h>

#include "base/errors.hpp"
#include "store/engine.hpp"

namespace stela {

DiskGuard::DiskGuard(std::string folder, const StoreOptions& options, const Database& database)
    : folder_(std::move(folder)),
      reserve_(options.min_free_disk_bytes),
      memory_budget_(options.memory_budget),
      database_(database),
      working_bytes_(database.working_bytes()) {}

Result<DiskGuard::Space> DiskGuard::space() const {
  struct statvfs volume{};
  if (::statvfs(folder_.c_str(), &volume) != 0) {
    return errno_error("cannot measure the free space at " + folder_);
  }
  const std::uint64_t margin = std::min(memory_budget_, volume.f_blocks * volume.f_frsize / 10);
  return Space{volume.f_bavail * volume.f_frsize, reserve_.value_or(margin + working_bytes_)};
}

Result<void> DiskGuard::measure(std::uint64_t commit_bytes) {
  // An event is in the log twice, in table files twice before that log is retired, and in a merge.
  constexpr std::uint64_t copies = 5;
  constexpr std::uint64_t largest_allowance = 256 << 10;
  const auto room_in = [](const Space& space) {
    return (space.free_bytes - std::min(space.free_bytes, space.reserve_bytes)) / copies;
  };

  Space now = STELA_TRY(space());
  // Asking RocksDB takes long in a large store, so it waits until the answer could matter.
  admitted_ += largest_allowance + commit_bytes;
  if (admitted_ > room_in(now) / 16) {
    working_bytes_ = database_.working_bytes();
    admitted_ = 0;
    now = STELA_TRY(space());
  }
  if (room_in(now) < commit_bytes) {
    allowance_ = 0;
    return make_error(ErrorCode::disk_full,
                      "the disk of {} has {} bytes free, and appends must leave {}", folder_,
                      now.free_bytes, now.reserve_bytes);
  }
  allowance_ = std::min(room_in(now) - commit_bytes, largest_allowance);
  return {};
}

Result<DiskGuard::Space> disk_space(const Store& store) {
  Engine& engine = Engine::of(store);
  return engine.with_view([&](const View& view) {
    return DiskGuard(engine.folder(), engine.options(), view.database).space();
  });
}

}  // namespace stela
