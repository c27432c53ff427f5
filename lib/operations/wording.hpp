#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include <stela/base/types.hpp>

// Numbers, times and commands as they are put to an operator.
namespace stela {

/// Such as "13,710".
std::string grouped(std::uint64_t number);
/// Such as "1 event" or "13,710 events".
std::string counted(std::uint64_t count, std::string_view noun);

std::string to_the_second(Time time);
/// Such as "5 minutes", rounded down.
std::string roughly(std::chrono::nanoseconds span);

/// `text` as one word of a shell's command.
std::string shell_word(std::string_view text);

}  // namespace stela
