#include <filesystem>
#include <random>

#include <absl/strings/escaping.h>

#include "fuzz/targets/target.hpp"
#include "support/files.hpp"
#include "support/testing.hpp"

namespace stela::testing {
namespace {

std::string mutated(std::string input, std::mt19937& random) {
  const auto below = [&](std::size_t bound) { return random() % bound; };
  for (std::size_t edits = 1 + below(3); edits > 0 && !input.empty(); --edits) {
    const std::size_t at = below(input.size());
    switch (below(5)) {
      case 0: input[at] = static_cast<char>(input[at] ^ 1 << below(8)); break;
      case 1: input[at] = "\x00\x01\x7F\x80\xFF\"9"[below(7)]; break;
      case 2: input.erase(at, 1 + below(8)); break;
      case 3: input.insert(below(input.size()), input.substr(at, 1 + below(16))); break;
      default: input.resize(std::max(at, below(input.size())));
    }
  }
  return input;
}

bool accepts(const fuzz::Target& target, const std::string& input) {
  try {
    return target.run(input);
  } catch (const std::exception& broken) {
    FAIL(target.name << ": " << broken.what() << "\nwith \"" << absl::CEscape(input) << '"');
    throw;
  }
}

TEST_CASE("each parser accepts its seeds, and keeps its properties when they are mutated") {
  for (const fuzz::Target& target : fuzz::all_targets()) {
    INFO(target.name);
    const fuzz::Inputs seeds = target.seeds();
    REQUIRE(!seeds.empty());
    for (const std::string& seed : seeds) {
      INFO(absl::CEscape(seed));
      CHECK(accepts(target, seed));
    }
    std::mt19937 random(Catch::rngSeed());
    int refused = 0;
    for (std::size_t round = 0; round < 300; ++round) {
      refused += accepts(target, mutated(seeds[round % seeds.size()], random)) ? 0 : 1;
    }
    CHECK(refused > 0);
  }
}

TEST_CASE("inputs that once broke a parser no longer do") {
  int inputs = 0;
  for (const auto& file : std::filesystem::directory_iterator(script("fuzz/found"))) {
    // Each is named TARGET.WHAT.
    accepts(fuzz::target_named(file.path().stem().string()), read_file(file.path()));
    ++inputs;
  }
  CHECK(inputs > 0);
}

}  // namespace
}  // namespace stela::testing
