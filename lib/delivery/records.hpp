#pragma once

#include <string>
#include <string_view>

#include "delivery/ledger.hpp"

// The stored form of a ledger's parts, as schemas/delivery.fbs defines it.
namespace stela::delivery {

std::string encode(const Cursor& cursor);
std::string encode(const Lane& lane);
std::string encode(const Settlement& settlement);

Result<Cursor> decode_cursor(std::string_view bytes);
Result<Lane> decode_lane(std::string_view bytes);
/// Without the fields that its key holds.
Result<Settlement> decode_settlement(std::string_view bytes);

}  // namespace stela::delivery
