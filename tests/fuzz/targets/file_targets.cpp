// The files of a store and of its backups. Each target computes the checksums, to get past them.

#include <bit>
#include <filesystem>

#include <xxhash.h>

#include <stela/store/store.hpp>

#include "base/bytes.hpp"
#include "fuzz/targets/target.hpp"
#include "store/backup/catalog.hpp"
#include "store/files/wal_reader.hpp"
#include "store/format/identity.hpp"
#include "store/repair/record_file.hpp"
#include "store/repair/table_file.hpp"
#include "support/files.hpp"

namespace stela::fuzz {
namespace {

/// The paths of those files of a small, closed store whose names hold `part`.
Inputs sample_files(std::string_view part) {
  static const std::string folder = [] {
    std::string path = scratch_folder() + "/sample";
    const Store store = Store::open(path).value();
    store.append("order-1", Expect::any, {full_event(), {.type = "Paid"}}).value();
    store.close().value();
    return path;
  }();
  Inputs paths;
  for (const std::string& name : backup::names_in(folder).value()) {
    if (name.find(part) != std::string::npos) paths.push_back(folder + '/' += name);
  }
  return paths;
}

/// The parts are frames' payloads, and then any bytes. The reader must give just those payloads.
bool log_frames(std::string_view input) {
  Inputs payloads = parts_of(input);
  const std::string tail = std::move(payloads.back());
  payloads.pop_back();
  WalHeader header{.file = 7, .salt = checksum(input), .previous = {}, .position_before = 0};
  header.hash = header.expected_hash();
  std::string file;
  put_fixed(file, header);
  std::string written;
  for (const std::string& payload : payloads) {
    put_fixed(file, FrameHeader{static_cast<std::uint32_t>(payload.size()), 7,
                                header.frame_hash(file.size(), payload)});
    file += payload;
    written += payload;
  }
  const auto reader = WalReader::pin(scratch_file(wal_name(7), file + tail), 7).value();
  reader->advance().value();
  expect(reader->end() == file.size());
  std::string room(written.size() + 1, '\0');
  rocksdb::Slice read;
  expect(reader->contents()->Read(room.size(), {}, &read, room.data(), nullptr).ok());
  expect(read.ToString() == written);
  return !reader->torn() && !payloads.empty();
}

Inputs log_frame_seeds() { return {joined({"first", "", "third", std::string(20, '\0')})}; }

bool mark(std::string_view input) {
  scratch_file(Mark::file_name, backup::sealed(std::string(input)));
  const Result<Mark> read = Mark::read(scratch_folder());
  if (!read) {
    expect(read.error().code == ErrorCode::damaged || read.error().code == ErrorCode::newer_format);
    return false;
  }
  std::string fields;
  put_fixed(fields, read->synced);
  put_fixed(fields, read->oldest_wal);
  put_fixed(fields, read->bypass_changes);
  expect(input.substr(16).starts_with(fields));
  return true;
}

Inputs unsealed_samples(std::string_view name) {
  return {std::string(backup::unsealed(testing::read_file(sample_files(name).at(0))).value_or(""))};
}

bool identity(std::string_view input) {
  const Result<Identity> read = Identity::decode(std::string(input));
  if (!read) return false;
  expect(Identity::decode(read->encode())->encode() == read->encode());
  const Time time{std::chrono::milliseconds(checksum(input) >> 24)};
  const auto id = read->recognise(read->generated_id(time, 5, 6).str());
  expect(id && id->counter == 11 && id->commit_time == commit_millisecond(time));
  return true;
}

bool backup_catalog(std::string_view input) {
  const auto catalog = backup::Catalog::decode(backup::sealed(std::string(input)), "catalog");
  if (!catalog) return false;
  expect(backup::Catalog::decode(catalog->encode(), "catalog")->encode() == catalog->encode());
  for (const backup::StoredFile& file : catalog->files()) {
    expect((std::filesystem::path("store") / file.name).lexically_normal().parent_path() ==
           "store");
  }
  return true;
}

Inputs backup_catalog_seeds() {
  const backup::Catalog catalog{.info = {.store_id = "a-store", .epoch = 1, .position = 9},
                                .manifest = {"MANIFEST-000005", 1, {2, 3}},
                                .erasures = {"erasures", 4, {5, 6}},
                                .tables = {{"000012.sst", 7, {8, 9}}}};
  return {std::string(backup::unsealed(catalog.encode()).value_or(""))};
}

std::uint32_t masked_crc32c(std::string_view bytes) {
  std::uint32_t crc = UINT32_MAX;
  for (const char byte : bytes) {
    crc ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0x82F63B78;
  }
  return std::rotr(~crc, 15) + 0xA282EAD8;
}

/// Each part is a fragment of RocksDB's log format: its kind, and its bytes.
bool manifest(std::string_view input) {
  std::string file;
  Inputs whole_records;
  for (const std::string& fragment : parts_of(input)) {
    if (fragment.empty() || fragment.size() > 30'000) return false;
    put_fixed(file, masked_crc32c(fragment));
    put_fixed(file, static_cast<std::uint16_t>(fragment.size() - 1));
    file += fragment;
    if (fragment[0] == 1) whole_records.push_back(fragment.substr(1));
  }
  auto next = whole_records.begin();
  salvage::read_records(file, [&](std::string_view record) {
    if (next != whole_records.end() && record == *next) ++next;
  });
  expect(next == whole_records.end());
  expect(!salvage::Manifest::parse(file + "\1").is_sound);
  return salvage::Manifest::parse(file).is_sound;
}

Inputs manifest_seeds() {
  Inputs fragments;
  salvage::read_records(
      testing::read_file(sample_files("MANIFEST").at(0)),
      [&](std::string_view record) { fragments.push_back('\1' + std::string(record)); });
  return {joined(fragments)};
}

/// The parts are blocks, each with its byte for the compression, and then the footer.
bool table_file(std::string_view input) {
  const Inputs parts = parts_of(input);
  std::string file;
  for (const std::string& block : std::span(parts).first(parts.size() - 1)) {
    put_fixed(file += block, static_cast<std::uint32_t>(XXH64(block.data(), block.size(), 0)));
  }
  file += parts.back();
  const salvage::TableFile table(scratch_file("table.sst", file), file.size(), nullptr);
  expect(table.holes().empty() || !table.damage().empty());
  std::string last;
  for (const salvage::BlockPlace place : table.sound()) {
    const std::string block = table.blocks().read(place).value_or("");
    salvage::BlockCursor cursor(block);
    while (cursor.next()) {
      const std::optional<salvage::Entry> entry = cursor.entry();
      expect(entry && entry->key >= last);
      last = entry.value_or(salvage::Entry()).key;
    }
    expect(!cursor.failed());
  }
  return table.damage().empty();
}

Inputs table_file_seeds() {
  Inputs seeds;
  for (const std::string& path : sample_files(".sst")) {
    const std::string file = testing::read_file(path);
    const salvage::TableBlocks blocks(path, file.size());
    Inputs parts;
    std::uint64_t offset = 0;
    while (const auto place = blocks.find_block(offset)) {
      parts.push_back(file.substr(offset, place->size + 1));
      offset = place->end();
    }
    parts.push_back(file.substr(offset));
    seeds.push_back(joined(parts));
  }
  return seeds;
}

}  // namespace

Targets file_targets() {
  return {{"log-frames", log_frames, log_frame_seeds},
          {"mark", mark, [] { return unsealed_samples(Mark::file_name); }},
          {"identity", identity, [] { return unsealed_samples("stela.identity"); }},
          {"backup-catalog", backup_catalog, backup_catalog_seeds},
          {"manifest", manifest, manifest_seeds},
          {"table-file", table_file, table_file_seeds}};
}

}  // namespace stela::fuzz
