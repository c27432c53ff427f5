#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/clock.hpp"
#include "harness/folder.hpp"

namespace stela::bench {

Path this_program();

/// Runs a program to its end, with its standard output in a file. Throws if it fails.
void run_program(std::vector<std::string> command, const Path& output);

/// This process's resident memory: now, and the most since the program started.
std::uint64_t resident_bytes();
std::uint64_t peak_resident_bytes();

/// How often this process's threads, except the calling one, have left a processor.
std::uint64_t context_switches_of_other_threads();

/// Returns once this process has used next to no processor time for `quiet`.
void wait_until_idle(Seconds quiet);

}  // namespace stela::bench
