#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "support/process.hpp"
#include "support/stores.hpp"

namespace stela::testing {

/// The files of a store that hold `text`: as they are, or for a table file once RocksDB's own tool
/// has decompressed its index and every entry, also the overwritten and deleted ones.
inline Texts files_with(const std::string& folder, std::string_view text) {
  std::string hex;
  for (const unsigned char byte : text) {
    for (const int digit : {byte >> 4, byte & 15}) hex += "0123456789ABCDEF"[digit];
  }
  const TempFolder copies;
  Texts names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    const std::string name = entry.path().filename();
    std::ostringstream contents;
    contents << std::ifstream(entry.path()).rdbuf();  // nothing, if it has been deleted meanwhile
    const std::string bytes = std::move(contents).str();
    bool holds = bytes.find(text) != std::string::npos;
    if (!holds && name.ends_with(".sst") && !bytes.empty()) {
      write_file(copies / "1.sst", bytes);
      const Finished dumped =
          Process({"sst_dump", "--file=" + copies / "1.sst", "--command=raw"}).wait();
      REQUIRE(dumped.status == 0);
      const std::string dump = read_file(copies / "1_dump.txt");
      REQUIRE(dump.find("Data Block # 1") != std::string::npos);
      holds = dump.find(hex) != std::string::npos;
    }
    if (holds) names.push_back(name);
  }
  return names;
}

/// Bytes that do not compress.
inline std::string noise(std::size_t size, std::uint64_t seed) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    byte = static_cast<char>(seed >> 56);
  }
  return bytes;
}

}  // namespace stela::testing
