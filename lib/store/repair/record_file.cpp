#include "store/repair/record_file.hpp"

#include <array>
#include <bit>
#include <optional>
#include <string>
#include <utility>

#include "base/bytes.hpp"

namespace stela::salvage {
namespace {

/// CRC-32C, in the masked form that RocksDB stores. It does not export its own.
std::uint32_t stored_crc(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < remainders.size(); ++byte) {
      std::uint32_t crc = byte;
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? 0x82F63B78 : 0);
      remainders[byte] = crc;
    }
    return remainders;
  }();
  std::uint32_t crc = UINT32_MAX;
  for (const char byte : bytes) crc = crc >> 8 ^ table[(crc ^ byte) & 0xFF];
  return std::rotr(~crc, 15) + 0xA282EAD8;
}

/// Records are cut so that no fragment crosses the end of a page.
constexpr std::size_t page_bytes = 32 << 10;
constexpr std::size_t header_bytes = 7;

struct Fragment {
  enum class Kind : std::uint8_t { whole = 1, first, middle, last };

  Kind kind;
  std::string_view bytes;

  static std::optional<Fragment> at(std::string_view start) {
    ByteReader in(start);
    const auto crc = in.fixed<std::uint32_t>();
    const auto size = in.fixed<std::uint16_t>();
    const Fragment fragment{in.fixed<Kind>(), in.bytes(size)};
    if (in.failed() || fragment.kind < Kind::whole || fragment.kind > Kind::last ||
        size > page_bytes || crc != stored_crc(start.substr(header_bytes - 1, size + 1))) {
      return std::nullopt;
    }
    return fragment;
  }
};

}  // namespace

// It does not go by pages, whose places are unknown once bytes are missing.
bool read_records(std::string_view bytes, Visitor<std::string_view> visit) {
  using enum Fragment::Kind;
  bool is_sound = true;
  std::optional<std::string> record;
  std::size_t padding = 0;
  while (!bytes.empty()) {
    const std::optional<Fragment> fragment = Fragment::at(bytes);
    if (!fragment) {
      if (bytes.front() != 0 || ++padding >= header_bytes) {
        is_sound = false;
        record.reset();
      }
      bytes.remove_prefix(1);
      continue;
    }
    padding = 0;
    bytes.remove_prefix(header_bytes + fragment->bytes.size());
    const bool begins = fragment->kind == whole || fragment->kind == first;
    if (begins == record.has_value()) is_sound = false;
    if (begins) record.emplace();
    if (!record) continue;
    record->append(fragment->bytes);
    if (fragment->kind == whole || fragment->kind == last) {
      visit(*record);
      record.reset();
    }
  }
  return is_sound && !record;
}

void read_until_flaw(std::string_view bytes, Visitor<std::string_view, std::size_t> visit) {
  using enum Fragment::Kind;
  std::string record;
  for (std::size_t offset = 0; offset < bytes.size();) {
    if (const std::size_t room = page_bytes - offset % page_bytes; room < header_bytes) {
      offset += room;
      continue;
    }
    const std::optional<Fragment> fragment = Fragment::at(bytes.substr(offset));
    if (!fragment) return;
    offset += header_bytes + fragment->bytes.size();
    record += fragment->bytes;
    if (fragment->kind == whole || fragment->kind == last) visit(std::exchange(record, {}), offset);
  }
}

}  // namespace stela::salvage
