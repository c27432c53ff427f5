#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/backup/catalog.hpp"

namespace stela::backup {

/// A folder of backups. A backup exists once its catalog does, which is written last.
class Shelf {
 public:
  enum class Use {
    list,    ///< Takes no lock.
    read,    ///< Keeps others from changing it.
    change,  ///< Keeps all others out.
    create,  ///< Like `change`, and the folder may be missing or empty.
  };

  static Result<Shelf> open(const std::string& folder, Use use);

  const std::string& folder() const { return folder_; }
  /// The oldest first. One that cannot be read has only a number and its `damage`.
  const std::vector<Catalog>& catalogs() const { return catalogs_; }
  std::vector<BackupInfo> list() const;

  std::string path_of(const StoredFile& file) const;
  std::string catalog_path(std::uint64_t number) const;
  /// A folder for files that are being written. `sweep` removes it.
  Result<std::string> make_workplace() const;

  /// These fail unless the file is as it was stored.
  Result<void> check(const StoredFile& file, Meter& meter) const;
  Result<void> check_digest(const StoredFile& file, Digest found) const;
  Result<std::string> read(const StoredFile& file) const;

  /// Numbers the backup, whose files are in place, and makes it durable.
  Result<BackupInfo> add(Catalog catalog);
  /// Deletes the oldest backup, but not its files.
  Result<void> drop_oldest();
  /// Deletes the files that no backup has, and returns their size.
  Result<std::uint64_t> sweep() const;

 private:
  Result<void> lock(Use use);
  Result<void> read_catalogs();

  std::string folder_;
  FileDescriptor lock_;
  std::vector<Catalog> catalogs_;
};

}  // namespace stela::backup
