#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include <stela/delivery/delivery.hpp>
#include <stela/store/commit.hpp>

// The kinds of value that only a configuration has. The others are in `argument`.
namespace stela::config {

Result<bool> flag(const std::string& text);
/// Such as "512", "64KiB" or "10 GB".
Result<std::uint64_t> bytes(const std::string& text);
Result<std::chrono::milliseconds> positive_duration(const std::string& text);
/// Of a type, a tenant or the like.
Result<std::string> stored_name(const std::string& text);
Result<Durability> durability(const std::string& text);
Result<Ordering> ordering(const std::string& text);
Result<Start> start(const std::string& text);

}  // namespace stela::config
