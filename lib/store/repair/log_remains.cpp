#include "store/repair/log_remains.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "store/backup/files.hpp"
#include "store/database/status.hpp"
#include "store/files/wal_chain.hpp"
#include "store/repair/record_file.hpp"

namespace stela::salvage {
namespace {

/// What recovery would replay.
Result<std::string> unbroken_part(const WalChain& chain, const WalReader& reader,
                                  std::uint64_t number) {
  std::string bytes(reader.end(), '\0');
  rocksdb::Slice got;
  STELA_TRY(checked(chain.contents(number)->Read(bytes.size(), {}, &got, bytes.data(), nullptr)));
  bytes.resize(got.size());
  return bytes;
}

/// The payloads of all that looks like a frame. RocksDB's records have checksums of their own.
Result<std::string> every_frame(const WalReader& reader, std::uint64_t number) {
  const std::string file = STELA_TRY(backup::read_file(reader.path()));
  const auto frame_at = [&](std::size_t offset) -> std::optional<FrameHeader> {
    const auto frame = load<FrameHeader>(&file[offset]);
    const bool is_frame = frame.file == static_cast<std::uint32_t>(number) &&
                          frame.payload_bytes <= max_frame_payload_bytes;
    return is_frame ? std::optional(frame) : std::nullopt;
  };
  std::string bytes;
  bool is_in_step = true;
  for (std::size_t offset = sizeof(WalHeader); offset + sizeof(FrameHeader) < file.size();) {
    const std::optional<FrameHeader> frame = frame_at(offset);
    const std::string_view payload = std::string_view(file).substr(
        offset + sizeof(FrameHeader), frame ? frame->payload_bytes : 0);
    const bool is_valid =
        frame && (!reader.header() || frame->hash == reader.header()->frame_hash(offset, payload));
    // A frame that fails its hash still has sound records, but its length cannot be trusted.
    if (is_valid || (frame && is_in_step)) bytes.append(payload);
    offset += is_valid ? sizeof(FrameHeader) + payload.size() : 1;
    is_in_step = is_valid;
  }
  return bytes;
}

}  // namespace

class LogRemains::Collector final : public rocksdb::WriteBatch::Handler {
 public:
  Collector(LogRemains& log, std::uint64_t sequence) : log_(log), sequence_(sequence) {}

  rocksdb::Status PutCF(std::uint32_t family, const rocksdb::Slice& key,
                        const rocksdb::Slice& value) override {
    return add(family, {key.ToStringView(), value.ToStringView(), sequence_++, false});
  }
  rocksdb::Status DeleteCF(std::uint32_t family, const rocksdb::Slice& key) override {
    return add(family, {key.ToStringView(), {}, sequence_++, true});
  }

 private:
  rocksdb::Status add(std::uint32_t family, const Entry& entry) {
    if (family >= family_count) return rocksdb::Status::Corruption("an unknown column family");
    log_.entries_[family].push_back(entry);
    return rocksdb::Status::OK();
  }

  LogRemains& log_;
  std::uint64_t sequence_;
};

Result<void> LogRemains::read(const std::string& folder, const Mark& mark, bool is_mark_known) {
  WalChain chain(folder);
  STELA_TRY(chain.pin_files());
  Mark needed = mark;
  if (!is_mark_known && needed.oldest_wal == 0 && !chain.files().empty()) {
    needed.oldest_wal = chain.files().begin()->first;
  }
  if (auto whole = chain.advance(needed); !whole) {
    if (whole.error().code != ErrorCode::damaged) return whole;
    damage_ = whole.error().message;
  } else if (const auto cut = chain.describe_cut(); cut && !is_mark_known) {
    damage_ = fmt::format("the log breaks off {}, and may have been synced further", *cut);
  }

  for (const auto& [number, reader] : chain.files()) {
    if (number < needed.oldest_wal) continue;
    if (damage_) STELA_TRY(reader->advance());
    add_batches(
        STELA_TRY(damage_ ? every_frame(*reader, number) : unbroken_part(chain, *reader, number)));
  }
  for (std::vector<Entry>& entries : entries_) {
    std::ranges::sort(entries, [](const Entry& left, const Entry& right) {
      return std::tie(left.key, right.sequence) < std::tie(right.key, left.sequence);
    });
  }
  return {};
}

void LogRemains::add_batches(std::string_view bytes) {
  read_records(bytes, [&](std::string_view record) {
    Collector collector(*this, ByteReader(record).fixed<std::uint64_t>());
    const rocksdb::Status status = batches_.emplace_back(std::string(record)).Iterate(&collector);
    if (!status.ok() && !damage_) damage_ = "the log has a malformed write: " + status.ToString();
  });
}

}  // namespace stela::salvage
