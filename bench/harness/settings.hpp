#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/clock.hpp"
#include "harness/folder.hpp"

namespace stela::bench {

/// The flags that are not google-benchmark's.
struct Settings {
  static constexpr std::string_view help =
      "          [--scale=<factor>]       multiplies every size and duration\n"
      "          [--time_scale=<factor>]  multiplies the durations only\n"
      "          [--scratch=<folder>]     where to work; default: the system's temporary folder\n"
      "          [--fixtures=<folder>]    keeps the read workloads' stores, and reuses them\n"
      "          [--alone=<name>]         runs one benchmark in this process, with bare output\n"
      "          [--ratios=<file>]        runs nothing, and prints the tables of saved JSON\n"
      "          [--message_db=<folder>]  adds the engine message_db, from this npm package\n";

  double scale = 1;
  double time_scale = 1;
  Path scratch = std::filesystem::temp_directory_path();
  Path fixtures{};
  std::string alone{};
  std::vector<Path> saved_results{};
  Path message_db{};

  /// Takes in `flag` if it is one of the above. Throws if its value is bad.
  bool accept(std::string_view flag);
  /// Flags that give another process these settings.
  std::vector<std::string> flags() const;

  Seconds duration(Seconds full) const { return full * scale * time_scale; }
  /// Never 0.
  std::uint32_t count(std::uint32_t full) const;
  /// How many streams most workloads use.
  std::uint32_t streams() const { return count(20'000); }
};

}  // namespace stela::bench
