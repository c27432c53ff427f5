#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include <stela/base/result.hpp>

namespace rocksdb {
class FileSystem;
class FSRandomRWFile;
}  // namespace rocksdb

namespace stela {

inline constexpr std::uint32_t format_version = 1;

/// A byte of the write-ahead log, which is a chain of numbered files.
struct WalPlace {
  std::uint64_t file = 0;
  std::uint64_t offset = 0;

  friend auto operator<=>(const WalPlace&, const WalPlace&) = default;
};

/// How far the store had come at some moment.
struct Watermark {
  Position position{};
  /// RocksDB's, which also counts rows.
  std::uint64_t sequence = 0;
  WalPlace log{};

  friend bool operator==(const Watermark&, const Watermark&) = default;
};

/// How much is known to be on disk. It is kept outside the log, so that the loss of the log's end
/// can be told from the end itself.
struct Mark {
  static constexpr std::string_view file_name = "stela.mark";

  /// False until the creation of the store has finished.
  bool created = false;
  Watermark synced{};
  /// Lower-numbered log files are no longer needed.
  std::uint64_t oldest_wal = 0;
  /// Counts the starts and ends of writing past the log, which a secondary must know about.
  std::uint64_t bypass_changes = 0;
  /// The manifest's number, and how much of it was synced.
  WalPlace manifest{};

  std::uint64_t synced_of_manifest(std::uint64_t number) const {
    return number == manifest.file ? manifest.offset : 0;
  }
  bool bypasses_log() const { return bypass_changes % 2 == 1; }

  /// `not_found` if the folder has no mark.
  static Result<Mark> read(const std::string& folder);

  friend bool operator==(const Mark&, const Mark&) = default;
};

/// Keeps the mark's file up to date, on a thread that sleeps while nothing is synced.
class MarkWriter {
 public:
  /// Writes the first mark of a new store.
  static Result<void> create(rocksdb::FileSystem& files, const std::string& folder);

  static Result<std::unique_ptr<MarkWriter>> open(rocksdb::FileSystem& files,
                                                  const std::string& folder, const Mark& mark);

  MarkWriter(std::unique_ptr<rocksdb::FSRandomRWFile> file, const Mark& mark);
  ~MarkWriter();

  /// These have it written soon, without waiting.
  void note_synced(const Watermark& synced);
  void note_manifest_synced(WalPlace end);

  /// These return once the mark is on disk.
  Result<void> finish_creation();
  Result<void> retire_wal(std::uint64_t file);
  Result<void> set_bypassing(bool bypassing);
  /// A crash can leave the number of a manifest in the mark that is then used again.
  Result<void> begin_manifest(std::uint64_t number);
  Result<void> flush();

 private:
  Result<void> change(Visitor<Mark&> edit);
  void change_soon(const auto& edit);
  void run();

  std::mutex file_mutex_;
  std::unique_ptr<rocksdb::FSRandomRWFile> file_;
  Mark written_;

  std::mutex mutex_;
  std::condition_variable wake_;
  Mark wanted_;
  bool due_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace stela
