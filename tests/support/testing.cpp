#include "support/testing.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>

namespace stela::testing {

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "stela-test-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const std::string& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw std::runtime_error("cannot write " + path);
}

std::optional<std::string> public_data(std::string_view name) {
  std::string path = STELA_TEST_DATA "/" + std::string(name);
  if (std::filesystem::exists(path)) return path;
  std::cout << "SKIPPED: " << path << " is absent\n";
  return std::nullopt;
}

std::string program(std::string_view name) { return STELA_BIN "/" + std::string(name); }

}  // namespace stela::testing
