#include "store/files/wal_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <span>
#include <sys/file.h>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "store/files/folder.hpp"

namespace stela {
namespace {

constexpr std::size_t window_bytes = 64 << 10;

}  // namespace

class WalReader::Contents final : public rocksdb::FSSequentialFile {
 public:
  explicit Contents(std::shared_ptr<WalReader> reader) : reader_(std::move(reader)) {}

  rocksdb::IOStatus Read(std::size_t size, const rocksdb::IOOptions&, rocksdb::Slice* result,
                         char* scratch, rocksdb::IODebugContext*) override {
    const Result<std::size_t> copied = copy_payloads({scratch, size});
    *result = {scratch, copied.value_or(0)};
    return copied ? rocksdb::IOStatus::OK() : rocksdb::IOStatus::IOError(copied.error().message);
  }

  rocksdb::IOStatus Skip(std::uint64_t) override { return rocksdb::IOStatus::NotSupported(); }

 private:
  Result<std::size_t> copy_payloads(std::span<char> out) {
    std::size_t copied = 0;
    while (copied < out.size() && offset_ < reader_->end()) {
      const bool at_header = payload_left_ == 0;
      const std::size_t wanted =
          at_header ? sizeof(FrameHeader) : std::min(payload_left_, out.size() - copied);
      const std::string_view bytes = STELA_TRY(reader_->read(offset_, wanted));
      if (bytes.size() < wanted) {
        return make_error(ErrorCode::io, "{} shrank while it was read", reader_->path());
      }
      offset_ += wanted;
      if (at_header) {
        payload_left_ = load<FrameHeader>(bytes.data()).payload_bytes;
      } else {
        std::ranges::copy(bytes, out.data() + copied);
        copied += wanted;
        payload_left_ -= wanted;
      }
    }
    return copied;
  }

  std::shared_ptr<WalReader> reader_;
  std::uint64_t offset_ = sizeof(WalHeader);
  std::size_t payload_left_ = 0;
};

Result<std::shared_ptr<WalReader>> WalReader::pin(const std::string& path, std::uint64_t number) {
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // The writer may have taken the file for reuse between the open and the lock.
  if (file && ::flock(file.get(), LOCK_SH | LOCK_NB) == 0 && ::access(path.c_str(), F_OK) == 0) {
    return std::make_shared<WalReader>(path, number, std::move(file));
  }
  if (errno == ENOENT || errno == EWOULDBLOCK) return std::shared_ptr<WalReader>();
  return errno_error("cannot open " + path);
}

FileDescriptor exclude_wal_readers(const std::string& path) {
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : FileDescriptor();
}

WalReader::WalReader(std::string path, std::uint64_t number, FileDescriptor file)
    : path_(std::move(path)), number_(number), file_(std::move(file)) {}

Result<void> WalReader::advance() {
  window_.clear();  // it may hold bytes from before the writer reached them
  if (!header_) {
    const auto header = ByteReader(STELA_TRY(read(0, sizeof(WalHeader)))).fixed<WalHeader>();
    if (header.file != number_ || header.hash != header.expected_hash()) return {};
    header_ = header;
    end_ = sizeof header;
  }
  while (const auto payload = STELA_TRY(read_frame(end_))) {
    end_ += sizeof(FrameHeader) + payload->size();
  }
  if (end_ == synced_end_) return {};
  STELA_TRY(sync_what_was_read(file_, path_));
  synced_end_ = end_;
  return {};
}

std::unique_ptr<rocksdb::FSSequentialFile> WalReader::contents() {
  return std::make_unique<Contents>(shared_from_this());
}

Result<std::optional<std::string_view>> WalReader::read_frame(std::uint64_t offset) {
  const auto frame = ByteReader(STELA_TRY(read(offset, sizeof(FrameHeader)))).fixed<FrameHeader>();
  torn_ = frame.file == static_cast<std::uint32_t>(number_);
  if (!torn_ || frame.payload_bytes > max_frame_payload_bytes) return std::nullopt;
  const std::string_view payload = STELA_TRY(read(offset + sizeof frame, frame.payload_bytes));
  if (payload.size() != frame.payload_bytes || frame.hash != header_->frame_hash(offset, payload)) {
    return std::nullopt;
  }
  return payload;
}

Result<std::string_view> WalReader::read(std::uint64_t offset, std::size_t size) {
  if (offset < window_offset_ || offset + size > window_offset_ + window_.size()) {
    window_.resize(std::max(size, window_bytes));
    window_offset_ = offset;
    const ssize_t got =
        ::pread(file_.get(), window_.data(), window_.size(), static_cast<off_t>(offset));
    window_.resize(std::max<ssize_t>(got, 0));
    if (got < 0) return errno_error("cannot read " + path_);
  }
  return std::string_view(window_).substr(offset - window_offset_, size);
}

}  // namespace stela
