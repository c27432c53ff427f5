#include "store/backup/live_files.hpp"

#include <set>

#include <rocksdb/db.h>
#include <rocksdb/file_system.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table.h>

#include "base/errors.hpp"
#include "store/database/give_way.hpp"
#include "store/database/releases.hpp"
#include "store/files/folder.hpp"

namespace stela::backup {
namespace {

/// Offers the processor at each read, and leaves nothing that it has read in the page cache.
class YieldingFiles final : public rocksdb::FileSystemWrapper {
 public:
  YieldingFiles() : FileSystemWrapper(Default()) {}

  const char* Name() const override { return "StelaYieldingFiles"; }

  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                                        rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewRandomAccessFile(path, options, result, debug);
    if (status.ok()) *result = std::make_unique<File>(std::move(*result));
    return status;
  }

 private:
  class File final : public rocksdb::FSRandomAccessFileOwnerWrapper {
   public:
    using FSRandomAccessFileOwnerWrapper::FSRandomAccessFileOwnerWrapper;

    rocksdb::IOStatus Read(std::uint64_t offset, std::size_t size,
                           const rocksdb::IOOptions& options, rocksdb::Slice* result, char* scratch,
                           rocksdb::IODebugContext* debug) const override {
      give_way_.offer();
      if (offset > 0) target()->InvalidateCache(0, offset).PermitUncheckedError();
      return target()->Read(offset, size, options, result, scratch, debug);
    }

   private:
    mutable GiveWay give_way_;
  };
};

}  // namespace

Result<void> LiveFiles::capture() {
  STELA_TRY(database_.flush());
  STELA_TRY(checked(database_.rocks().DisableFileDeletions()));
  holds_deletions_ = true;
  while (!STELA_TRY(list())) {
  }
  return {};
}

Result<bool> LiveFiles::list() {
  std::vector<std::string> names;
  std::uint64_t manifest_bytes = 0;
  STELA_TRY(checked(database_.rocks().GetLiveFiles(names, &manifest_bytes, false)));
  std::vector<rocksdb::LiveFileMetaData> described;
  database_.rocks().GetLiveFilesMetaData(&described);

  std::set<std::string> unmatched;
  for (const std::string& name : names) {
    if (name.ends_with(".sst")) unmatched.insert(name.substr(1));
    if (name.starts_with("/MANIFEST")) manifest_name_ = name.substr(1);
  }
  tables_.clear();
  position_ = 0;
  for (const rocksdb::LiveFileMetaData& file : described) {
    if (unmatched.erase(file.relative_filename) == 0) return false;
    tables_.push_back({file.relative_filename, file.size});
    if (file.column_family_name == "outbox") {
      position_ = std::max<Position>(position_, sortable_suffix(file.largestkey));
    }
  }
  if (!unmatched.empty()) return false;

  const std::string path = path_in(folder_, manifest_name_);
  manifest_ = STELA_TRY(read_at(STELA_TRY(open_file(path)), path, 0, manifest_bytes));
  if (manifest_.size() == manifest_bytes) return true;
  return make_error(ErrorCode::damaged, "{} has been cut short", path);
}

// While it may delete nothing, the store can reuse no log file either, which slows its syncs. So
// as soon as few files are left, those are held open instead.
Result<LiveFiles::Table> LiveFiles::take() {
  constexpr std::size_t most_open_files = 128;
  if (holds_deletions_ && tables_.size() <= most_open_files) {
    for (Table& table : tables_) STELA_TRY(open(table));
    allow_deletions();
  }
  Table table = std::move(tables_.front());
  tables_.pop_front();
  if (!table.file) STELA_TRY(open(table));
  return table;
}

Result<void> LiveFiles::open(Table& table) const {
  table.file = STELA_TRY(open_file(path_in(folder_, table.name)));
  return {};
}

void LiveFiles::allow_deletions() {
  if (!std::exchange(holds_deletions_, false)) return;
  releases::enable_file_deletions(database_.rocks()).PermitUncheckedError();
}

Result<void> check_table_file(const std::string& path) {
  const auto env = rocksdb::NewCompositeEnv(std::make_shared<YieldingFiles>());
  rocksdb::BlockBasedTableOptions table;
  table.no_block_cache = true;
  rocksdb::Options options;
  options.env = env.get();
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  rocksdb::SstFileReader reader(options);
  STELA_TRY(checked(reader.Open(path)));
  rocksdb::ReadOptions in_short_reads;
  in_short_reads.readahead_size = 64 << 10;
  return checked(reader.VerifyChecksum(in_short_reads));
}

Result<void> check_manifest(const std::string& folder) {
  std::vector<std::string> families;
  return checked(rocksdb::DB::ListColumnFamilies({}, folder, &families));
}

}  // namespace stela::backup
