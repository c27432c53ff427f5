#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

// This program takes the place of the C library's file functions, and so sees the calls of Stela
// and of RocksDB alike.
namespace stela::testing {

struct SystemCall {
  enum class Kind {
    open,
    read,
    list,
    examine,
    close,
    write_back,
    make_folder,
    create,
    write,
    resize,
    sync,
    rename,
    remove,
  };

  static constexpr std::string_view folder = ".";
  static constexpr std::string_view parent = "..";

  Kind kind;
  /// Within the folder, or else `folder` or `parent`.
  std::string name{};
  std::string new_name{};
  /// Of a write; or the new size.
  std::uint64_t offset = 0;
  /// An interceptor may shorten them.
  std::string_view bytes{};
  /// For `create`: what the file held is dropped.
  bool empties = false;

  std::string describe() const;
};

class Interceptor {
 public:
  virtual ~Interceptor() = default;
  /// Returns what `proceed` does, or sets `errno` and returns -1.
  virtual long intercept(SystemCall& call, absl::FunctionRef<long()> proceed) = 0;
};

/// While it exists, the calls of any thread on `folder` go through `interceptor`. One at a time.
class Interception {
 public:
  Interception(std::string folder, Interceptor& interceptor);
  Interception(const Interception&) = delete;
  Interception& operator=(const Interception&) = delete;
  ~Interception();
};

}  // namespace stela::testing
