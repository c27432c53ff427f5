#include "support/data_syncs.hpp"

#include <sys/syscall.h>
#include <unistd.h>

namespace {
thread_local int calls = 0;
}

// Takes the place of the C library's.
extern "C" int fdatasync(int fildes) {
  ++calls;
  return static_cast<int>(::syscall(SYS_fdatasync, fildes));
}

int stela::testing::data_syncs() { return calls; }
