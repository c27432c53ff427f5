#include "store/files/folder_stamp.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/bytes.hpp"
#include "store/engine.hpp"
#include "store/format/checksum.hpp"

namespace stela {

// The device's number is left out, since it can change with each mount.
std::uint32_t folder_stamp(const Store& store) {
  struct statx status{};
  ::statx(AT_FDCWD, Engine::of(store).folder().c_str(), 0, STATX_INO | STATX_BTIME, &status);
  std::string facts;
  put_varint(facts, status.stx_ino);
  if ((status.stx_mask & STATX_BTIME) != 0) {
    put_varint(facts, status.stx_btime.tv_sec);
    put_varint(facts, status.stx_btime.tv_nsec);
  }
  return static_cast<std::uint32_t>(checksum(facts));
}

}  // namespace stela
