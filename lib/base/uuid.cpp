#include "base/uuid.hpp"

#include <array>
#include <unistd.h>

#include "base/errors.hpp"

namespace stela {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::size_t text_size = 36;
constexpr std::array<std::uint8_t, 16> byte_offsets{0,  2,  4,  6,  9,  11, 14, 16,
                                                    19, 21, 24, 26, 28, 30, 32, 34};

}  // namespace

Uuid Uuid::random() {
  Uuid bits;
  STELA_ASSERT(::getentropy(&bits, sizeof bits) == 0);
  return {.high = (bits.high & ~std::uint64_t{0xF000}) | 0x4000,
          .low = (bits.low >> 2) | (std::uint64_t{1} << 63)};
}

std::optional<Uuid> Uuid::parse(std::string_view text) {
  if (text.size() != text_size) return std::nullopt;
  if (text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-') return std::nullopt;
  Uuid uuid;
  for (std::size_t digit = 0; digit < 32; ++digit) {
    const char letter = text[byte_offsets[digit / 2] + digit % 2];
    const bool decimal = letter >= '0' && letter <= '9';
    if (!decimal && (letter < 'a' || letter > 'f')) return std::nullopt;
    std::uint64_t& half = digit < 16 ? uuid.high : uuid.low;
    half = half << 4 | static_cast<std::uint64_t>(decimal ? letter - '0' : letter - 'a' + 10);
  }
  return uuid;
}

void Uuid::append_to(std::string& out) const {
  std::array<char, text_size> text;
  text.fill('-');
  for (std::size_t index = 0; index < byte_offsets.size(); ++index) {
    const std::uint64_t byte = (index < 8 ? high : low) >> (56 - index % 8 * 8);
    text[byte_offsets[index]] = hex_digits[byte >> 4 & 15];
    text[byte_offsets[index] + 1] = hex_digits[byte & 15];
  }
  out.append(text.data(), text.size());
}

std::string Uuid::str() const {
  std::string text;
  append_to(text);
  return text;
}

}  // namespace stela
