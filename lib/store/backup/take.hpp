#pragma once

#include <functional>
#include <string>

#include <stela/store/backup.hpp>

namespace stela::backup {

/// See `back_up`. `erasures` is called once the files are copied, and its bytes are kept with them.
Result<BackupInfo> take(const Store& store, const std::string& folder, const BackupOptions& options,
                        const std::function<Result<std::string>()>& erasures);

}  // namespace stela::backup
