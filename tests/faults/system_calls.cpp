#include "faults/system_calls.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <optional>
#include <sys/stat.h>
#include <unistd.h>

namespace stela::testing {
namespace {

using Kind = SystemCall::Kind;

std::string watched_folder;
std::atomic<Interceptor*> watcher = nullptr;

std::optional<std::string> name_of(std::string_view path) {
  if (watcher == nullptr) return std::nullopt;
  const std::string_view folder = watched_folder;
  if (path == folder.substr(0, folder.rfind('/'))) return std::string(SystemCall::parent);
  if (path == folder) return std::string(SystemCall::folder);
  if (!path.starts_with(folder) || path[folder.size()] != '/') return std::nullopt;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::string(name.empty() ? SystemCall::folder : name);
}

std::optional<std::string> name_of(int file) {
  if (watcher == nullptr) return std::nullopt;
  std::array<char, 512> path;
  const std::string link = "/proc/self/fd/" + std::to_string(file);
  const ssize_t size = ::readlink(link.c_str(), path.data(), path.size());
  return size < 0 ? std::nullopt : name_of(std::string_view(path.data(), size));
}

long pass(auto file, SystemCall& call, absl::FunctionRef<long()> proceed) {
  std::optional<std::string> name = name_of(file);
  Interceptor* interceptor = watcher;
  if (!name || interceptor == nullptr) return proceed();
  call.name = *std::move(name);
  return interceptor->intercept(call, proceed);
}

int pass(auto file, SystemCall&& call, absl::FunctionRef<long()> proceed) {
  return static_cast<int>(pass(file, call, proceed));
}

}  // namespace

std::string SystemCall::describe() const {
  constexpr std::array verbs{"open",   "read",  "list",   "examine", "close",  "write back", "make",
                             "create", "write", "resize", "sync",    "rename", "remove"};
  return std::string(verbs.at(static_cast<std::size_t>(kind))) + " " + name;
}

Interception::Interception(std::string folder, Interceptor& interceptor) {
  watched_folder = std::move(folder);
  watcher = &interceptor;
}

Interception::~Interception() { watcher = nullptr; }

// Defines the symbol `name`, in whose body `real` is the C library's function.
#define REPLACE(Returned, name, parameters, ...)                                 \
  extern "C" Returned replaced_##name parameters __asm__(#name);                 \
  Returned replaced_##name parameters {                                          \
    static const auto real =                                                     \
        reinterpret_cast<decltype(&replaced_##name)>(::dlsym(RTLD_NEXT, #name)); \
    __VA_ARGS__                                                                  \
  }

REPLACE(int, open, (const char* path, int flags, ...), {
  va_list rest;
  va_start(rest, flags);
  const bool creates = (flags & O_CREAT) != 0;
  const mode_t mode = creates || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return pass(path,
              {.kind = creates ? Kind::create : Kind::open, .empties = (flags & O_TRUNC) != 0},
              [&] { return real(path, flags, mode); });
})

REPLACE(int, close, (int file), {
  // The descriptor is gone even if the call fails.
  const int verdict = pass(file, {Kind::close}, [] { return 0; });
  return real(file) == 0 ? verdict : -1;
})

REPLACE(ssize_t, read, (int file, void* bytes, size_t size), {
  SystemCall call{Kind::read};
  return pass(file, call, [&] { return real(file, bytes, size); });
})

REPLACE(ssize_t, pread, (int file, void* bytes, size_t size, off_t offset), {
  SystemCall call{Kind::read};
  return pass(file, call, [&] { return real(file, bytes, size, offset); });
})

REPLACE(size_t, fread_unlocked, (void* bytes, size_t size, size_t count, FILE* file), {
  SystemCall call{Kind::read};
  const long got = pass(::fileno(file), call, [&] { return real(bytes, size, count, file); });
  return got < 0 ? 0 : got;
})

REPLACE(ssize_t, write, (int file, const void* bytes, size_t size), {
  SystemCall call{.kind = Kind::write, .bytes = {static_cast<const char*>(bytes), size}};
  if (name_of(file)) call.offset = ::lseek(file, 0, SEEK_CUR);
  return pass(file, call, [&] { return real(file, bytes, call.bytes.size()); });
})

REPLACE(ssize_t, pwrite, (int file, const void* bytes, size_t size, off_t offset), {
  SystemCall call{.kind = Kind::write,
                  .offset = static_cast<std::uint64_t>(offset),
                  .bytes = {static_cast<const char*>(bytes), size}};
  return pass(file, call, [&] { return real(file, bytes, call.bytes.size(), offset); });
})

REPLACE(int, ftruncate, (int file, off_t size), {
  return pass(file, {.kind = Kind::resize, .offset = static_cast<std::uint64_t>(size)},
              [&] { return real(file, size); });
})

REPLACE(int, fsync, (int file), { return pass(file, {Kind::sync}, [&] { return real(file); }); })

REPLACE(int, fdatasync, (int file),
        { return pass(file, {Kind::sync}, [&] { return real(file); }); })

REPLACE(int, sync_file_range, (int file, off_t offset, off_t size, unsigned flags), {
  if (flags == 0) return real(file, offset, size, flags);  // it only asks whether the call exists
  return pass(file, {Kind::write_back}, [&] { return real(file, offset, size, flags); });
})

REPLACE(int, rename, (const char* from, const char* to), {
  return pass(from, {.kind = Kind::rename, .new_name = name_of(to).value_or("")},
              [&] { return real(from, to); });
})

REPLACE(int, unlink, (const char* path),
        { return pass(path, {Kind::remove}, [&] { return real(path); }); })

REPLACE(int, mkdir, (const char* path, mode_t mode),
        { return pass(path, {Kind::make_folder}, [&] { return real(path, mode); }); })

REPLACE(int, access, (const char* path, int mode),
        { return pass(path, {Kind::examine}, [&] { return real(path, mode); }); })

REPLACE(int, stat, (const char* path, struct stat* facts),
        { return pass(path, {Kind::examine}, [&] { return real(path, facts); }); })

REPLACE(DIR*, opendir, (const char* path),
        { return pass(path, {Kind::list}, [] { return 0; }) == 0 ? real(path) : nullptr; })

}  // namespace stela::testing
