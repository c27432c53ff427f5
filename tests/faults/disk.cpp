#include "faults/disk.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "support/files.hpp"

namespace stela::testing {
namespace {

namespace fs = std::filesystem;
using Kind = SystemCall::Kind;

constexpr std::size_t sector = 512;

void overwrite(std::string& content, std::uint64_t offset, std::string_view bytes) {
  if (content.size() < offset + bytes.size()) content.resize(offset + bytes.size());
  content.replace(offset, bytes.size(), bytes);
}

}  // namespace

Image read_image(const std::string& folder) {
  Image image;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.is_regular_file()) image[entry.path().filename()] = read_file(entry.path());
  }
  return image;
}

void write_image(const Image& image, const std::string& folder) {
  fs::remove_all(folder);
  fs::create_directory(folder);
  for (const auto& [name, bytes] : image) write_file((folder + "/").append(name), bytes);
}

Disk::Disk(const Image& durable) : is_folder_durable_(true) {
  for (const auto& [name, bytes] : durable) {
    names_.back().files[name] = files_.size();
    files_.push_back({.synced = bytes, .unsynced = {}, .cached = bytes});
  }
}

std::map<std::string, std::size_t>& Disk::change_names() {
  names_.push_back({serial_, names_.back().files});
  return names_.back().files;
}

void Disk::apply(const Change& change) {
  ++serial_;
  const SystemCall& call = change.call;
  const std::size_t synced_through = serial_ - change.overtaken_by - 1;
  if (call.kind == Kind::sync && !change.failed) {
    if (call.name == SystemCall::parent) is_folder_durable_ = true;
    while (call.name == SystemCall::folder && names_.size() > 1 &&
           names_[1].serial <= synced_through) {
      names_.erase(names_.begin());
    }
  }
  if (call.kind == Kind::create && !names_.back().files.contains(call.name)) {
    change_names()[call.name] = files_.size();
    files_.emplace_back();
    return;
  }
  const auto found = names_.back().files.find(call.name);
  if (found == names_.back().files.end()) return;
  const std::size_t index = found->second;
  File& file = files_[index];
  if (call.kind == Kind::write) {
    write(file, {serial_, std::make_shared<std::string>(change.bytes), call.offset});
  } else if (call.kind == Kind::resize || call.empties) {
    write(file, {serial_, nullptr, call.offset});
  } else if (call.kind == Kind::sync) {
    sync(file, synced_through, change.failed);
  } else if (call.kind == Kind::rename || call.kind == Kind::remove) {
    auto& names = change_names();
    names.erase(call.name);
    if (call.kind == Kind::rename) names[call.new_name] = index;
  }
}

void Disk::write(File& file, const Write& write) {
  if (write.bytes) {
    overwrite(file.cached, write.offset, *write.bytes);
  } else {
    file.cached.resize(write.offset);
  }
  file.unsynced.push_back(write);
}

void Disk::sync(File& file, std::size_t through, bool failed) {
  for (const Write& write : file.unsynced) {
    if (write.serial > through) break;
    if (!write.bytes) {
      file.synced.resize(write.offset);
    } else if (!failed) {
      overwrite(file.synced, write.offset, *write.bytes);
    }
  }
  std::erase_if(file.unsynced, [&](const Write& write) { return write.serial <= through; });
}

Image Disk::cached() const {
  Image image;
  for (const auto& [name, index] : names_.back().files) image[name] = files_[index].cached;
  return image;
}

std::string Disk::remains_of(const File& file, std::mt19937_64& random) {
  std::string content = file.synced;
  if (file.unsynced.empty()) return content;
  const std::uint64_t lost_per_100 = std::array{100, 50, 50, 10, 0, 0}[random() % 6];
  for (const Write& write : file.unsynced) {
    if (!write.bytes) {
      if (random() % 100 >= lost_per_100) content.resize(write.offset);
      continue;
    }
    for (std::string_view rest = *write.bytes; !rest.empty();) {
      const std::uint64_t offset = write.offset + write.bytes->size() - rest.size();
      const std::string_view piece = rest.substr(0, sector - offset % sector);
      if (random() % 100 >= lost_per_100) overwrite(content, offset, piece);
      rest.remove_prefix(piece.size());
    }
  }
  // The size reaches the disk apart from the bytes, so a file can end early, or in zeros.
  if (file.cached.size() > file.synced.size()) {
    const std::size_t growth = file.cached.size() - file.synced.size();
    const std::array sizes{content.size(), file.cached.size(),
                           file.synced.size() + random() % growth};
    content.resize(sizes[random() % sizes.size()]);
  }
  return content;
}

Image Disk::after_power_loss(std::mt19937_64& random) const {
  if (!is_folder_durable_ && random() % 2 == 0) return {};
  const std::array choices{std::size_t{0}, names_.size() - 1, random() % names_.size()};
  Image image;
  for (const auto& [name, index] : names_[choices[random() % choices.size()]].files) {
    image[name] = remains_of(files_[index], random);
  }
  return image;
}

}  // namespace stela::testing
