#include "store/repair/remains.hpp"

#include <algorithm>
#include <deque>
#include <queue>
#include <span>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "store/backup/files.hpp"
#include "store/files/checked_manifest.hpp"
#include "store/files/folder.hpp"

namespace stela::salvage {
namespace {

/// The number between `prefix` and `suffix`, if that is all of the name.
std::optional<std::uint64_t> number_in(std::string_view name, std::string_view prefix,
                                       std::string_view suffix) {
  if (!name.starts_with(prefix) || !name.ends_with(suffix)) return std::nullopt;
  name.remove_prefix(prefix.size());
  return parse_number<std::uint64_t>(name.substr(0, name.size() - suffix.size()));
}

/// The entries of one file, or of the log.
class Sequence {
 public:
  explicit Sequence(const TableFile& file) : file_(&file), blocks_(file.sound()) {}
  explicit Sequence(std::span<const Entry> logged) : logged_(logged) {}

  const Entry& entry() const { return entry_; }

  Result<bool> next() {
    if (file_ == nullptr) {
      if (logged_.empty()) return false;
      entry_ = logged_.front();
      logged_ = logged_.subspan(1);
      return true;
    }
    while (!cursor_.next()) {
      if (blocks_.empty()) return false;
      std::optional<std::string> block = file_->blocks().read(blocks_.front());
      if (!block) {
        return make_error(ErrorCode::io, "{} could be read a moment ago, and now cannot",
                          file_->blocks().path());
      }
      block_ = *std::move(block);
      cursor_ = BlockCursor(block_);
      blocks_ = blocks_.subspan(1);
    }
    entry_ = cursor_.entry().value_or(Entry());
    return true;
  }

 private:
  const TableFile* file_ = nullptr;
  std::span<const BlockPlace> blocks_;
  std::string block_;
  BlockCursor cursor_;
  std::span<const Entry> logged_;
  Entry entry_;
};

struct ComesLater {
  bool operator()(const Sequence* left, const Sequence* right) const {
    return std::tie(left->entry().key, right->entry().sequence) >
           std::tie(right->entry().key, left->entry().sequence);
  }
};

}  // namespace

Result<void> Remains::read(const std::string& folder, const StageProgress& progress) {
  const std::vector<std::string> names = STELA_TRY(backup::names_in(folder));
  STELA_TRY(read_mark(folder));
  STELA_TRY(read_manifest(folder, names));
  STELA_TRY(read_tables(folder, names, progress));
  if (manifest_.is_sound) mark_.oldest_wal = manifest_.first_log;
  STELA_TRY(log_.read(folder, mark_, has_mark_));
  if (log_.damage()) damage_.push_back(*log_.damage());
  return {};
}

Result<std::optional<std::string>> Remains::read_if_sound(const std::string& path) {
  Result<std::string> bytes = backup::read_file(path);
  if (bytes) return *std::move(bytes);
  if (bytes.error().code != ErrorCode::damaged) return bytes.error();
  damage_.push_back(bytes.error().message);
  return std::nullopt;
}

Result<void> Remains::read_mark(const std::string& folder) {
  if (!STELA_TRY(read_if_sound(path_in(folder, Mark::file_name)))) return {};
  const Result<Mark> mark = Mark::read(folder);
  has_mark_ = mark.has_value();
  if (mark) {
    mark_ = *mark;
  } else if (mark.error().code == ErrorCode::damaged) {
    damage_.push_back(mark.error().message);
  } else {
    return mark.error();
  }
  return {};
}

Result<void> Remains::read_manifest(const std::string& folder,
                                    const std::vector<std::string>& names) {
  const std::string current = backup::read_or_empty(path_in(folder, "CURRENT"));
  std::string chosen;
  std::uint64_t highest = 0;
  for (const std::string& name : names) {
    const auto number = number_in(name, "MANIFEST-", "");
    if (!number || *number < highest) continue;
    chosen = name;
    highest = current == name + '\n' ? UINT64_MAX : *number;
  }
  if (chosen.empty()) {
    damage_.push_back(folder + " has no MANIFEST file");
    return {};
  }
  if (highest != UINT64_MAX)
    damage_.push_back(path_in(folder, "CURRENT") + " is missing or damaged");
  const std::string path = path_in(folder, chosen);
  const std::optional<std::string> bytes = STELA_TRY(read_if_sound(path));
  if (!bytes) return {};
  manifest_ = Manifest::parse(*bytes);
  if (manifest_.is_cut_short(mark_) ||
      bytes->size() < mark_.synced_of_manifest(manifest_number(path).value_or(0))) {
    manifest_.is_sound = false;
  }
  if (!manifest_.is_sound) damage_.push_back(path + " is damaged or cut short");
  return {};
}

Result<void> Remains::read_tables(const std::string& folder, const std::vector<std::string>& names,
                                  const StageProgress& progress) {
  std::uint64_t bytes = 0;
  std::map<std::uint64_t, std::string> paths;
  for (const std::string& name : names) {
    const auto number = number_in(name, "", ".sst");
    // Those that it does not list were being written, or waited to be deleted.
    if (!number || (manifest_.is_sound && !manifest_.tables.contains(*number))) continue;
    bytes += backup::size_of(paths[*number] = path_in(folder, name)).value_or(0);
  }
  backup::Meter meter(progress, "reading", bytes);
  for (const auto& [number, path] : paths) {
    const auto opened = backup::open_file(path);
    if (!opened && opened.error().code != ErrorCode::damaged) return opened.error();
    const std::uint64_t size = backup::size_of(path).value_or(0);
    const auto listed = manifest_.tables.find(number);
    const TableFile& file = tables_.emplace_back(
        path, size, listed == manifest_.tables.end() ? nullptr : &listed->second);
    for (const Hole& hole : file.holes()) add_hole(file.family(), hole);
    if (!file.damage().empty()) damage_.push_back(file.damage());
    STELA_TRY(meter.advance(size));
  }
  for (const auto& [number, listed] : manifest_.tables) {
    if (!manifest_.is_sound || paths.contains(number)) continue;
    add_hole(listed.family, listed.extent);
    damage_.push_back(table_path(folder, number) + " is missing");
  }
  return {};
}

void Remains::add_hole(Family family, const Hole& hole) {
  holes_[static_cast<std::size_t>(family)].push_back(hole);
}

Result<void> Remains::scan(Family family,
                           const std::function<Result<void>(const Found&)>& visit) const {
  std::deque<Sequence> sequences;
  const Sequence& logged = sequences.emplace_back(log_.entries(family));
  for (const TableFile& file : tables_) {
    if (file.family() == family) sequences.emplace_back(file);
  }
  std::priority_queue<Sequence*, std::vector<Sequence*>, ComesLater> queue;
  for (Sequence& sequence : sequences) {
    if (STELA_TRY(sequence.next())) queue.push(&sequence);
  }
  std::optional<std::string> previous;
  while (!queue.empty()) {
    Sequence* sequence = queue.top();
    queue.pop();
    if (const Entry& entry = sequence->entry(); entry.key != previous) {
      previous = entry.key;
      const auto may_hide_later = [&](const Hole& hole) {
        return hole.sequence > entry.sequence && hole.has(entry.key);
      };
      const bool is_doubtful =
          sequence != &logged && std::ranges::any_of(holes(family), may_hide_later);
      if (!entry.is_deletion) STELA_TRY(visit({entry.key, entry.value, is_doubtful}));
    }
    if (STELA_TRY(sequence->next())) queue.push(sequence);
  }
  return {};
}

}  // namespace stela::salvage
