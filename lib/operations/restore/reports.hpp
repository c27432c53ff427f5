#pragma once

#include <string>

#include <stela/store/backup.hpp>

namespace stela {

std::string to_json(const BackupInfo& backup);
std::string to_json(const Pruned& pruned);
std::string to_json(const Restored& restored);
std::string to_json(const Repaired& repaired);

}  // namespace stela
