#pragma once

#include <string>

#include "store/backup/files.hpp"

namespace stela::backup {

/// A hidden folder beside a path, in which a store is built that then appears there at once. It is
/// removed with this object, or after a crash by the next draft for that path.
class Draft {
 public:
  /// `target` is a real path.
  static Result<Draft> begin(const std::string& target);

  Draft(Draft&&) = default;
  ~Draft();

  /// The new store's folder, which exists.
  std::string store() const;
  /// Makes another folder, for work.
  Result<std::string> scratch(std::string_view name) const;

  /// The target must be missing or an empty folder.
  Result<void> publish() const;
  /// Takes the place of the folder at the target, and returns where that is now.
  Result<std::string> replace() const;

 private:
  Draft(std::string target, std::string folder, FileDescriptor lock)
      : target_(std::move(target)), folder_(std::move(folder)), lock_(std::move(lock)) {}

  Result<void> prepare() const;

  std::string target_;
  std::string folder_;
  FileDescriptor lock_;
};

/// Fails unless `path` is missing or an empty folder.
Result<void> check_vacant(const std::string& path);

/// Makes a store of a folder with a closed database, all of which is in table files.
Result<void> write_mark(const std::string& folder, Position position);

}  // namespace stela::backup
