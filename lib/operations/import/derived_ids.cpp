#include "operations/import/derived_ids.hpp"

#include <xxhash.h>

namespace stela {
namespace {

/// Writes the low bits of `number` in Crockford's base 32, and returns the end.
char* write_base32(char* out, int width, std::uint64_t number) {
  for (int place = width - 1; place >= 0; --place, number >>= 5) {
    out[place] = "0123456789abcdefghjkmnpqrstvwxyz"[number & 31];
  }
  return out + width;
}

}  // namespace

DerivedIds::DerivedIds(std::string_view file_name)
    : name_hash_(XXH3_64bits(file_name.data(), file_name.size())), running_hash_(name_hash_) {}

void DerivedIds::next(std::uint64_t fingerprint, std::string& id) {
  const std::uint64_t both[] = {running_hash_, fingerprint};
  running_hash_ = XXH3_64bits(both, sizeof both);
  id.assign(5 + 1 + 7 + 1 + 12, '-');
  char* out = write_base32(id.data(), 5, name_hash_);
  out = write_base32(out + 1, 7, ++records_);
  write_base32(out + 1, 12, running_hash_);
}

}  // namespace stela
