#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "faults/system_calls.hpp"

namespace stela::testing {

/// The bytes of a folder's files, by name.
using Image = std::map<std::string, std::string>;

Image read_image(const std::string& folder);
/// The folder then holds nothing else.
void write_image(const Image& image, const std::string& folder);

/// A call that changed the folder, or what is durable of it.
struct Change {
  /// Its `bytes` are kept below.
  SystemCall call;
  std::string bytes{};
  /// A sync misses the changes that were made while it ran: this many.
  std::size_t overtaken_by = 0;
  /// A sync that failed. As on Linux, no later one writes those bytes.
  bool failed = false;
};

/// One folder, with what is durable of it and what is only cached. It assumes that a sector is
/// written whole, and that the folder's names change in order, as they do with a journal.
class Disk {
 public:
  /// A disk on which the folder has yet to be made.
  Disk() = default;
  explicit Disk(const Image& durable);

  void apply(const Change& change);

  /// What the death of the process leaves.
  Image cached() const;
  /// Of what was not synced, each file keeps nothing, all, a first part or any sectors.
  Image after_power_loss(std::mt19937_64& random) const;

 private:
  struct Write {
    std::size_t serial;
    /// Null for a change of size to `offset`.
    std::shared_ptr<const std::string> bytes;
    std::uint64_t offset;
  };
  struct File {
    std::string synced;
    std::vector<Write> unsynced;
    /// The synced bytes under all others.
    std::string cached;
  };
  struct Names {
    std::size_t serial = 0;
    /// Each is an index of `files_`.
    std::map<std::string, std::size_t> files;
  };

  std::map<std::string, std::size_t>& change_names();
  static void write(File& file, const Write& write);
  static void sync(File& file, std::size_t through, bool failed);
  static std::string remains_of(const File& file, std::mt19937_64& random);

  std::size_t serial_ = 0;
  bool is_folder_durable_ = false;
  std::vector<File> files_;
  /// The synced names, then the names after each later change.
  std::vector<Names> names_{1};
};

}  // namespace stela::testing
