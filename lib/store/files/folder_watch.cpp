#include "store/files/folder_watch.hpp"

#include <array>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <tuple>

#include "base/errors.hpp"

namespace stela {

Result<FolderWatch> FolderWatch::open(const std::string& folder) {
  FolderWatch watch;
  watch.changes_ = FileDescriptor(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  watch.cancelled_ = FileDescriptor(::eventfd(0, EFD_CLOEXEC));
  if (!watch.changes_ || !watch.cancelled_ ||
      ::inotify_add_watch(watch.changes_.get(), folder.c_str(), IN_MODIFY) < 0) {
    return errno_error("cannot watch " + folder);
  }
  return watch;
}

bool FolderWatch::wait(std::optional<std::chrono::milliseconds> timeout) const {
  std::array<pollfd, 2> sources{{{changes_.get(), POLLIN, 0}, {cancelled_.get(), POLLIN, 0}}};
  ::poll(sources.data(), sources.size(), timeout ? static_cast<int>(timeout->count()) : -1);
  std::array<char, 16 << 10> discarded;
  std::ignore = ::read(changes_.get(), discarded.data(), discarded.size());
  return sources[1].revents == 0;
}

void FolderWatch::cancel() const { ::eventfd_write(cancelled_.get(), 1); }

}  // namespace stela
