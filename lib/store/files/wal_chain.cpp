#include "store/files/wal_chain.hpp"

#include "base/errors.hpp"
#include "store/database/status.hpp"
#include "store/files/folder.hpp"

namespace stela {

Result<void> WalChain::pin_files() {
  std::vector<std::string> names;
  STELA_TRY(checked(rocksdb::FileSystem::Default()->GetChildren(folder_, {}, &names, nullptr)));
  for (const std::string& name : names) {
    const auto number = wal_number(name);
    if (!number || files_.contains(*number)) continue;
    if (auto reader = STELA_TRY(WalReader::pin(path_in(folder_, name), *number))) {
      files_.emplace(*number, std::move(reader));
    }
  }
  return {};
}

Result<void> WalChain::advance(const Mark& mark) {
  oldest_ = mark.oldest_wal;
  first_broken_.reset();
  for (const auto& [number, reader] : files_) {
    if (number < oldest_) continue;
    STELA_TRY(reader->advance());
    if (!reader->header()) continue;
    // Unsynced files reach the disk in any order, so a later one can outlive the end of this one.
    if (auto continues = check_reaches(reader->header()->previous); !continues) {
      if (number <= mark.synced.log.file) return continues;
      first_broken_ = number;
      break;
    }
  }
  return check_reaches(mark.synced.log);
}

Result<void> WalChain::check_reaches(WalPlace place) const {
  if (place.file == 0 || place.file < oldest_) return {};
  const auto found = files_.find(place.file);
  if (found == files_.end()) {
    return make_error(ErrorCode::damaged, "{} is missing, and held synced commits",
                      path_in(folder_, wal_name(place.file)));
  }
  const WalReader& reader = *found->second;
  if (reader.end() >= place.offset) return {};
  return make_error(ErrorCode::damaged, "{} is damaged at byte {}, and was synced up to byte {}",
                    reader.path(), reader.end(), place.offset);
}

std::unique_ptr<rocksdb::FSSequentialFile> WalChain::contents(std::uint64_t file) const {
  const auto found = files_.find(file);
  if (found != files_.end() && file < first_broken_.value_or(UINT64_MAX)) {
    return found->second->contents();
  }
  return std::make_shared<WalReader>("", file, FileDescriptor())->contents();
}

std::optional<std::string> WalChain::describe_cut() const {
  for (const auto& [number, reader] : files_) {
    if (number == first_broken_) return "before " + reader->path();
    if (reader->torn()) return fmt::format("at byte {} of {}", reader->end(), reader->path());
  }
  return std::nullopt;
}

Position WalChain::position_before() const {
  const auto oldest = files_.lower_bound(oldest_);
  if (oldest == files_.end() || oldest->first == first_broken_) return 0;
  return oldest->second->header().value_or(WalHeader{}).position_before;
}

}  // namespace stela
