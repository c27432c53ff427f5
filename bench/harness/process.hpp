#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/clock.hpp"
#include "harness/folder.hpp"

namespace stela::bench {

using Command = std::vector<std::string>;

Path this_program();
/// The `stela` command that was built beside it.
inline std::string stela_program() { return this_program().replace_filename("stela"); }

/// Runs a program to its end, with its standard output in a file. Throws if it fails.
void run_program(Command command, const Path& output);
/// How many lines of such a file contain `text`.
std::uint64_t count_lines(const Path& output, std::string_view text = {});

/// This process's resident memory: now, and the most since the program started.
std::uint64_t resident_bytes();
std::uint64_t peak_resident_bytes();

/// What this process has read from the disk, and not from the page cache.
std::uint64_t bytes_read_from_disk();

/// How often this process's threads, except the calling one, have left a processor.
std::uint64_t context_switches_of_other_threads();

/// Returns once this process has used next to no processor time for `quiet`.
void wait_until_idle(Seconds quiet);

}  // namespace stela::bench
