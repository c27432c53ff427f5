// stela-fuzz TARGET FOLDER [FLAG]...  fuzzes, with the corpus in FOLDER; flags are libFuzzer's
// stela-fuzz TARGET FILE...           runs those inputs
// stela-fuzz                          lists the targets

#include <cstdint>
#include <cstdlib>
#include <filesystem>

#include <fmt/core.h>

#include "fuzz/targets/target.hpp"
#include "support/files.hpp"

namespace {

stela::fuzz::Target chosen;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  using namespace stela;
  if (*count < 3) {
    for (const fuzz::Target& target : fuzz::all_targets()) fmt::print("{}\n", target.name);
    std::exit(*count == 1 ? 0 : 2);
  }
  char**& words = *arguments;
  chosen = fuzz::target_named(words[1]);
  if (const std::filesystem::path corpus = words[2]; !is_regular_file(corpus)) {
    create_directories(corpus);
    int number = 0;
    for (const std::string& seed : chosen.seeds()) {
      testing::write_file(corpus / fmt::format("seed-{}", ++number), seed);
    }
  }
  // libFuzzer must not see the target's name.
  words[1] = words[0];
  ++words;
  --*count;
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen.run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
