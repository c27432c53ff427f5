#include "store/backup/unpack.hpp"

#include "base/errors.hpp"
#include "store/backup/draft.hpp"
#include "store/files/folder.hpp"

namespace stela::backup {

Result<void> unpack(const Shelf& shelf, const Catalog& catalog, const std::string& folder,
                    Tables tables, const StageProgress& progress) {
  Meter meter(progress, tables == Tables::copied ? "copying" : "checking", catalog.info.bytes);
  for (const StoredFile& table : catalog.tables) {
    const std::string stored = shelf.path_of(table);
    const std::string path = path_in(folder, table.name);
    if (tables == Tables::copied) {
      const FileDescriptor file = STELA_TRY(open_file(stored));
      const Digest found = STELA_TRY(copy_file(file, stored, path, store_file, meter));
      STELA_TRY(shelf.check_digest(table, found));
    } else {
      STELA_TRY(shelf.check(table, meter));
      if (::symlink(stored.c_str(), path.c_str()) != 0) return errno_error("cannot create " + path);
    }
  }
  const std::string& manifest = catalog.manifest.name;
  STELA_TRY(
      write_file(path_in(folder, manifest), STELA_TRY(shelf.read(catalog.manifest)), store_file));
  STELA_TRY(write_file(path_in(folder, "CURRENT"), manifest + '\n', store_file));
  return write_mark(folder, catalog.info.position);
}

}  // namespace stela::backup
