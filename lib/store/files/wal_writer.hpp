#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include <rocksdb/file_system.h>

#include "store/files/wal_format.hpp"

namespace stela {

/// Writes one log file, in whole blocks. Any thread may call any member.
class WalWriter {
 public:
  /// Begins a log in the existing file at `path`, over whatever it holds.
  static rocksdb::IOStatus open(rocksdb::FileSystem& files, const std::string& path,
                                const WalHeader& header, std::shared_ptr<WalWriter>& writer);

  explicit WalWriter(const WalHeader& header);

  /// Adds to the log, in memory.
  void append(std::string_view bytes);

  /// Hands what was appended to the operating system.
  rocksdb::IOStatus write_out();

  rocksdb::IOStatus sync();

  /// Where the next byte goes.
  WalPlace end() const { return {header_.file, end_.load(std::memory_order_acquire)}; }

  /// The end of the last frame, which is in the previous file until this one has a frame.
  WalPlace last_frame_end() const {
    const WalPlace place = end();
    return place.offset > sizeof header_ ? place : header_.previous;
  }

  std::uint64_t unwritten_bytes() const { return end_ - written_; }

 private:
  /// Memory that is aligned for direct I/O.
  class Blocks {
   public:
    std::string_view view() const { return {data_, size_}; }
    void append(std::string_view bytes);
    void fill_with_zeros_to(std::size_t size);
    void clear();

   private:
    void reserve(std::size_t size);

    std::unique_ptr<char[]> memory_;
    char* data_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
  };

  rocksdb::IOStatus write_staged(bool sync_follows);

  WalHeader header_;

  std::mutex stage_mutex_;
  /// The log from the start of the block that holds its first unwritten byte.
  Blocks staged_;
  std::atomic<std::uint64_t> end_;

  std::mutex write_mutex_;
  Blocks writing_;
  std::unique_ptr<rocksdb::FSRandomRWFile> cached_;
  /// The same file, bypassing the page cache. Null where the file system cannot.
  std::unique_ptr<rocksdb::FSWritableFile> direct_;
  std::uint64_t file_bytes_ = 0;
  std::atomic<std::uint64_t> written_ = 0;
  rocksdb::IOStatus failure_;

  std::mutex sync_mutex_;
  std::atomic<std::uint64_t> synced_ = 0;
};

}  // namespace stela
