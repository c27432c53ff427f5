#pragma once

#include <cstdint>

#include <stela/store/store.hpp>

namespace stela {

/// A number that tells a store from copies of its files. It stays when the folder is renamed.
std::uint32_t folder_stamp(const Store& store);

}  // namespace stela
