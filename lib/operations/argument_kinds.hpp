#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include <stela/base/result.hpp>
#include <stela/delivery/delivery.hpp>
#include <stela/store/commit.hpp>

// Each reads one kind of value as an operator types it.
namespace stela::argument {

Result<std::string> any_text(const std::string& text);
/// Refuses the empty text, which is more likely an unset variable than a wish for the default.
Result<std::string> name(const std::string& text);
Result<std::uint64_t> number(const std::string& text);
/// From 1 up.
Result<std::uint32_t> ordinal(const std::string& text);
Result<Time> time(const std::string& text);
/// Also takes dates that no event can have, such as 9999-12-31.
Result<Time> time_bound(const std::string& text);
Result<std::chrono::milliseconds> duration(const std::string& text);
Result<Expect> expected_version(const std::string& text);
Result<PayloadFormat> payload_format(const std::string& text);
Result<Start> start(const std::string& text);

}  // namespace stela::argument
