#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "store/files/mark.hpp"
#include "store/format/checksum.hpp"

// Syncing a file that grows also commits the file system's journal, which nearly doubles the wait.
// So log files are written over zeros, or over an old log. A file's size then says nothing about
// where the log ends: RocksDB's bytes are wrapped in frames, and it ends at the first invalid one.
namespace stela {

struct WalHeader {
  std::uint64_t file = 0;
  /// Random, so that nothing left in a reused file can pass for a frame.
  std::uint64_t salt = 0;
  /// Where the log ended before this file. File 0 if all before it had been flushed.
  WalPlace previous;
  /// A position that earlier files or tables hold.
  Position position_before;
  std::uint64_t hash = 0;

  std::uint64_t expected_hash() const {
    return checksum({reinterpret_cast<const char*>(this), offsetof(WalHeader, hash)});
  }

  std::uint64_t frame_hash(std::uint64_t offset, std::string_view payload) const {
    return checksum(payload) ^ (salt + offset);
  }
};

struct FrameHeader {
  std::uint32_t payload_bytes;
  /// The low bits of the file's number: a frame that has them and fails its hash was torn.
  std::uint32_t file;
  std::uint64_t hash;
};

static_assert(sizeof(WalHeader) == 48 && sizeof(FrameHeader) == 16);

inline constexpr std::size_t max_frame_payload_bytes = 1 << 20;

inline std::string wal_name(std::uint64_t file) { return fmt::format("{:06}.log", file); }

/// The number in the name or path of a log file; nothing for any other file.
inline std::optional<std::uint64_t> wal_number(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const char* end = name.data() + name.size();
  std::uint64_t number = 0;
  const auto [suffix, error] = std::from_chars(name.data(), end, number);
  if (error != std::errc() || std::string_view(suffix, end) != ".log") return std::nullopt;
  return number;
}

}  // namespace stela
