#include "store/files/wal_writer.hpp"

#include <algorithm>
#include <cstring>

namespace stela {
namespace {

using rocksdb::IOStatus;

/// Whole blocks suit direct I/O, and spare the page cache from reading what it overwrites.
constexpr std::uint64_t block_bytes = 4096;

/// A small synced write that extends the file adds zeros for those after it. The amount doubles
/// with the file, so that a short-lived process writes little.
constexpr std::uint64_t least_zeros_ahead = 32 << 10;
constexpr std::uint64_t most_zeros_ahead = 1 << 20;

constexpr std::size_t kept_buffer_bytes = 4 << 20;

constexpr std::uint64_t block_start(std::uint64_t offset) { return offset & ~(block_bytes - 1); }
constexpr std::uint64_t block_end(std::uint64_t offset) {
  return block_start(offset + block_bytes - 1);
}

std::string_view bytes_of(const auto& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

}  // namespace

void WalWriter::Blocks::reserve(std::size_t size) {
  if (size <= capacity_) return;
  const std::size_t capacity = block_end(std::max(size, 2 * capacity_));
  // Aligned by hand: glibc seldom reuses what aligned_alloc has handed out, and the heap grows.
  std::size_t room = capacity + block_bytes;
  auto grown = std::make_unique_for_overwrite<char[]>(room);
  void* start = grown.get();
  auto* aligned = static_cast<char*>(std::align(block_bytes, capacity, start, room));
  std::copy_n(data_, size_, aligned);
  memory_ = std::move(grown);
  data_ = aligned;
  capacity_ = capacity;
}

void WalWriter::Blocks::append(std::string_view bytes) {
  reserve(size_ + bytes.size());
  std::ranges::copy(bytes, data_ + size_);
  size_ += bytes.size();
}

void WalWriter::Blocks::fill_with_zeros_to(std::size_t size) {
  reserve(size);
  std::memset(data_ + size_, 0, size - size_);
  size_ = size;
}

void WalWriter::Blocks::clear() {
  size_ = 0;
  if (capacity_ > kept_buffer_bytes) *this = {};
}

IOStatus WalWriter::open(rocksdb::FileSystem& files, const std::string& path,
                         const WalHeader& header, std::shared_ptr<WalWriter>& writer) {
  writer = std::make_shared<WalWriter>(header);
  IOStatus status = files.GetFileSize(path, {}, &writer->file_bytes_, nullptr);
  if (status.ok()) status = files.NewRandomRWFile(path, {}, &writer->cached_, nullptr);
  rocksdb::FileOptions direct;
  direct.use_direct_writes = true;
  direct.allow_fallocate = false;
  // This is RocksDB's one way to open a file for direct writes without truncating it.
  if (status.ok()) {
    files.ReuseWritableFile(path, path, direct, &writer->direct_, nullptr).PermitUncheckedError();
  }
  return status;
}

WalWriter::WalWriter(const WalHeader& header) : header_(header), end_(sizeof header) {
  header_.hash = header_.expected_hash();
  staged_.append(bytes_of(header_));
}

void WalWriter::append(std::string_view bytes) {
  const std::lock_guard lock(stage_mutex_);
  std::uint64_t end = end_.load(std::memory_order_relaxed);
  while (!bytes.empty()) {
    const std::string_view payload = bytes.substr(0, max_frame_payload_bytes);
    staged_.append(bytes_of(FrameHeader{.payload_bytes = static_cast<std::uint32_t>(payload.size()),
                                        .file = static_cast<std::uint32_t>(header_.file),
                                        .hash = header_.frame_hash(end, payload)}));
    staged_.append(payload);
    end += sizeof(FrameHeader) + payload.size();
    bytes.remove_prefix(payload.size());
  }
  end_.store(end, std::memory_order_release);
}

IOStatus WalWriter::write_out() { return write_staged(/*sync_follows=*/false); }

IOStatus WalWriter::write_staged(bool sync_follows) {
  const std::lock_guard write_lock(write_mutex_);
  if (!failure_.ok()) return failure_;
  const std::uint64_t start = block_start(written_);
  std::uint64_t end = 0;
  {
    const std::lock_guard stage_lock(stage_mutex_);
    end = end_;
    if (end == written_) return IOStatus::OK();
    std::swap(staged_, writing_);
    staged_.append(writing_.view().substr(block_start(end) - start));
  }

  std::uint64_t padded_end = block_end(end);
  if (sync_follows && padded_end > file_bytes_ && end - start < most_zeros_ahead / 4) {
    padded_end += std::clamp(padded_end, least_zeros_ahead, most_zeros_ahead);
  }
  writing_.fill_with_zeros_to(padded_end - start);
  // With dirty pages in the cache, a direct write would have to wait for those first.
  const bool direct = sync_follows && direct_ && synced_ == written_;
  failure_ = direct ? direct_->PositionedAppend(writing_.view(), start, {}, nullptr)
                    : cached_->Write(start, writing_.view(), {}, nullptr);
  writing_.clear();
  if (!failure_.ok()) return failure_;
  file_bytes_ = std::max(file_bytes_, padded_end);
  written_.store(end, std::memory_order_release);
  return IOStatus::OK();
}

IOStatus WalWriter::sync() {
  const std::lock_guard sync_lock(sync_mutex_);
  if (IOStatus status = write_staged(/*sync_follows=*/true); !status.ok()) return status;
  const std::uint64_t written = written_;
  if (synced_ == written) return IOStatus::OK();
  IOStatus status = cached_->Sync({}, nullptr);
  if (status.ok()) {
    synced_.store(written, std::memory_order_release);
  } else {
    // The kernel reports a lost write once, so a second sync would succeed and mean nothing.
    const std::lock_guard write_lock(write_mutex_);
    failure_ = status;
  }
  return status;
}

}  // namespace stela
