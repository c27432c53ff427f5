#include "base/json_writer.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/json_parser.hpp"

namespace stela {
namespace {

/// Nonzero if any of the eight bytes is a quote, a backslash, a control character or not ASCII.
constexpr std::uint64_t special_bytes(std::uint64_t word) {
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  const std::uint64_t quotes = (word ^ (each * '"')) - each;
  const std::uint64_t backslashes = (word ^ (each * '\\')) - each;
  return (word | quotes | backslashes | (word - each * ' ')) & (each * 0x80);
}

/// Copies `text`, and tells whether it can stand between quotes as it is.
bool copy_plain(std::string_view text, char* out) {
  const char* in = text.data();
  const std::size_t size = text.size();
  std::uint64_t special = 0;
  if (size >= 8) {
    const auto copy_word = [&](std::size_t at) {
      const auto word = load<std::uint64_t>(in + at);
      save(out + at, word);
      special |= special_bytes(word);
    };
    for (std::size_t at = 0; at + 8 < size; at += 8) copy_word(at);
    copy_word(size - 8);
    return special == 0;
  }
  std::uint64_t word = 0x2020'2020'2020'2020;
  for (std::size_t at = 0; at < size; ++at) {
    out[at] = in[at];
    word = word << 8 | static_cast<unsigned char>(in[at]);
  }
  return special_bytes(word) == 0;
}

}  // namespace

JsonWriter& JsonWriter::string(std::string_view text) {
  const std::size_t size = text.size() + 2;
  if (size > gathered_.size() - used_) flush();
  char* start = gathered_.data() + used_;
  if (size <= gathered_.size() && copy_plain(text, start + 1)) [[likely]] {
    start[0] = start[size - 1] = '"';
    used_ += size;
  } else {
    escaped(text);
  }
  return *this;
}

void JsonWriter::escaped(std::string_view text) {
  const bool utf8 = is_utf8(text);
  raw("\"");
  std::size_t written = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte >= 0x80 ? utf8 : byte >= ' ' && byte != '"' && byte != '\\') continue;
    raw(text.substr(written, at - written));
    written = at + 1;
    switch (byte) {
      case '"': raw(R"(\")"); break;
      case '\\': raw(R"(\\)"); break;
      case '\n': raw(R"(\n)"); break;
      case '\r': raw(R"(\r)"); break;
      case '\t': raw(R"(\t)"); break;
      default: raw(fmt::format("\\u{:04x}", byte < 0x80 ? byte : 0xFFFD));
    }
  }
  raw(text.substr(written)).raw("\"");
}

}  // namespace stela
