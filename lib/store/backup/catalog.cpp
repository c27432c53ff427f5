#include "store/backup/catalog.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "base/errors.hpp"
#include "store/files/mark.hpp"

namespace stela::backup {
namespace {

constexpr std::string_view magic = "STELABAK";

StoredFile read_stored_file(ByteReader& in) {
  StoredFile file{std::string(in.text()), in.fixed<std::uint64_t>(), in.fixed<Digest>()};
  // The name becomes part of a path.
  if (file.name.empty() || file.name.starts_with('.') ||
      file.name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    in.fail();
  }
  return file;
}

}  // namespace

std::string StoredFile::stored_name() const { return fmt::format("{:016x}-{}", stamp, name); }

std::vector<StoredFile> Catalog::files() const {
  std::vector<StoredFile> all{manifest, erasures};
  all.insert(all.end(), tables.begin(), tables.end());
  return all;
}

std::string Catalog::encode() const {
  std::string bytes(magic);
  put_fixed(bytes, format_version);
  put_text(bytes, info.store_id);
  put_fixed(bytes, info.epoch);
  put_fixed(bytes, info.taken);
  put_fixed(bytes, info.position);
  put_fixed(bytes, info.copied_bytes);
  for (const StoredFile& file : files()) {
    put_text(bytes, file.name);
    put_fixed(bytes, file.stamp);
    put_fixed(bytes, file.digest);
  }
  return sealed(std::move(bytes));
}

Result<Catalog> Catalog::decode(std::string_view bytes, const std::string& path) {
  ByteReader in(unsealed(bytes).value_or(""));
  if (in.bytes(magic.size()) != magic) {
    return make_error(ErrorCode::damaged, "{} fails its checksum", path);
  }
  if (const auto format = in.fixed<std::uint32_t>(); format > format_version) {
    return make_error(ErrorCode::newer_format,
                      "{} is of format {}, and this release of Stela reads up to format {}", path,
                      format, format_version);
  }
  Catalog catalog;
  catalog.info = {.store_id = std::string(in.text()),
                  .epoch = in.fixed<std::uint32_t>(),
                  .taken = in.fixed<Time>(),
                  .position = in.fixed<Position>(),
                  .copied_bytes = in.fixed<std::uint64_t>()};
  catalog.manifest = read_stored_file(in);
  catalog.erasures = read_stored_file(in);
  while (!in.at_end()) catalog.tables.push_back(read_stored_file(in));
  if (in.failed()) return make_error(ErrorCode::damaged, "{} is malformed", path);
  for (const StoredFile& file : catalog.files()) catalog.info.bytes += file.digest.bytes;
  return catalog;
}

}  // namespace stela::backup
