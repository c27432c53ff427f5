#include "store/disk_guard.hpp"

#include <algorithm>
#include <sys/statvfs.h>

#include "base/errors.hpp"

namespace stela {

Result<DiskGuard::Space> DiskGuard::space() const {
  struct statvfs volume{};
  if (::statvfs(folder_.c_str(), &volume) != 0) {
    return errno_error("cannot measure the free space at " + folder_);
  }
  return Space{volume.f_bavail * volume.f_frsize,
               reserve_.value_or(std::min(memory_budget_, volume.f_blocks * volume.f_frsize / 10))};
}

Result<void> DiskGuard::measure(std::uint64_t commit_bytes) {
  // An event is in the log twice, and in table files twice before that log is retired.
  constexpr std::uint64_t copies = 4;
  constexpr std::uint64_t largest_allowance = 256 << 10;

  const auto [free, reserve] = STELA_TRY(space());
  const std::uint64_t room = (free - std::min(free, reserve)) / copies;
  if (room < commit_bytes) {
    allowance_ = 0;
    return make_error(ErrorCode::disk_full,
                      "the disk of {} has {} bytes free, and appends must leave {}", folder_, free,
                      reserve);
  }
  allowance_ = std::min(room - commit_bytes, largest_allowance);
  return {};
}

}  // namespace stela
