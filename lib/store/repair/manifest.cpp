#include "store/repair/manifest.hpp"

#include <algorithm>
#include <vector>

#include "base/errors.hpp"
#include "store/repair/record_file.hpp"

namespace stela::salvage {
namespace {

/// The fields of RocksDB's `VersionEdit` that a store's manifest has.
enum class Field : std::uint16_t {
  comparator = 1,
  log_number = 2,
  next_file_number = 3,
  last_sequence = 4,
  deleted_file = 6,
  previous_log_number = 9,
  oldest_log_to_keep = 10,
  new_file = 103,
  family = 200,
  new_family = 201,
  highest_family = 203,
  edits_left_in_group = 300,
};

/// A field with this bit is a text that a reader may pass over.
constexpr std::uint64_t ignorable = 1 << 13;

std::string read_key(ByteReader& in) {
  const std::string_view key = in.text();
  if (key.size() < key_trailer_bytes) in.fail();
  return std::string(key.substr(0, key.size() - key_trailer_bytes));
}

std::pair<std::uint64_t, Manifest::Table> read_new_file(ByteReader& in) {
  constexpr std::uint64_t end_of_extras = 1;
  in.varint();  // level
  const std::uint64_t number = in.varint();
  const std::uint64_t bytes = in.varint();
  Hole extent{.first = {read_key(in)}, .last = Hole::Bound{read_key(in)}};
  in.varint();  // lowest sequence number
  extent.sequence = in.varint();
  while (in.varint() != end_of_extras && !in.failed()) in.text();
  return {number, {.bytes = bytes, .extent = std::move(extent)}};
}

/// Returns how many more edits must follow for this one to count, or nothing if it is malformed.
std::optional<std::uint64_t> apply(std::string_view edit, Manifest& manifest) {
  ByteReader in(edit);
  std::optional<Family> family = Family::tables;
  std::vector<std::pair<std::uint64_t, Manifest::Table>> added;
  std::uint64_t edits_left = 0;
  while (!in.at_end()) {
    switch (const std::uint64_t field = in.varint(); static_cast<Field>(field)) {
      case Field::comparator:
      case Field::new_family: in.text(); break;
      case Field::next_file_number:
      case Field::last_sequence:
      case Field::previous_log_number:
      case Field::oldest_log_to_keep:
      case Field::highest_family: in.varint(); break;
      case Field::log_number: manifest.first_log = std::max(manifest.first_log, in.varint()); break;
      case Field::family: family = family_numbered(in.varint()); break;
      case Field::edits_left_in_group: edits_left = in.varint(); break;
      case Field::new_file: added.push_back(read_new_file(in)); break;
      case Field::deleted_file:
        in.varint();  // level
        manifest.tables.erase(in.varint());
        break;
      default:
        if ((field & ignorable) == 0) in.fail();
        in.text();
    }
  }
  if (in.failed() || !family) return std::nullopt;
  for (auto& [number, table] : added) {
    table.family = *family;
    manifest.tables[number] = std::move(table);
  }
  return edits_left;
}

}  // namespace

Manifest Manifest::parse(std::string_view bytes) {
  Manifest manifest;
  std::optional<std::uint64_t> edits_left;
  bool is_understood = true;
  const bool is_intact = read_records(bytes, [&](std::string_view edit) {
    edits_left = apply(edit, manifest);
    is_understood &= edits_left.has_value();
  });
  manifest.is_sound = is_intact && is_understood && edits_left == 0U;
  return manifest;
}

std::size_t Manifest::intact_bytes(std::string_view bytes) {
  Manifest unused;
  std::size_t intact = 0;
  read_until_flaw(bytes, [&](std::string_view edit, std::size_t end) {
    if (apply(edit, unused).value_or(0) == 0) intact = end;
  });
  return intact;
}

std::string table_path(const std::string& folder, std::uint64_t number) {
  return fmt::format("{}/{:06}.sst", folder, number);
}

}  // namespace stela::salvage
