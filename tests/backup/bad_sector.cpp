#include <atomic>
#include <cerrno>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backup/fixture.hpp"

namespace stela::testing {
namespace {

std::atomic<ino_t> bad_inode = 0;

}  // namespace

BadSector::BadSector(const std::string& path) {
  struct stat status{};
  REQUIRE(::stat(path.c_str(), &status) == 0);
  bad_inode = status.st_ino;
}

BadSector::~BadSector() { bad_inode = 0; }

/// Takes the place of the C library's in this program.
ssize_t failing_pread(int file, void* into, size_t bytes, off_t offset) __asm__("pread");

ssize_t failing_pread(int file, void* into, size_t bytes, off_t offset) {
  struct stat status{};
  if (bad_inode != 0 && ::fstat(file, &status) == 0 && status.st_ino == bad_inode) {
    errno = EIO;
    return -1;
  }
  return ::syscall(SYS_pread64, file, into, bytes, offset);
}

}  // namespace stela::testing
