#pragma once

#include <string>

#include "store/backup/shelf.hpp"

namespace stela::backup {

enum class Tables {
  copied,
  linked,  ///< To the shelf's, for a store that will only be read.
};

/// Makes a store of a backup in an empty folder, and checks each file on the way.
Result<void> unpack(const Shelf& shelf, const Catalog& catalog, const std::string& folder,
                    Tables tables, const StageProgress& progress);

}  // namespace stela::backup
