#include "store/repair/identity_copy.hpp"

#include "base/log.hpp"
#include "store/backup/files.hpp"
#include "store/files/folder.hpp"

namespace stela::salvage {

void keep_identity_copy(const std::string& folder, const Identity& identity) {
  const std::string path = path_in(folder, identity_file);
  const std::string bytes = backup::sealed(identity.encode());
  if (backup::read_or_empty(path) == bytes) return;
  const Result<void> written = backup::write_file(path, bytes, backup::store_file);
  if (!written) log(LogLevel::warning, written.error().message);
}

std::optional<Identity> read_identity_copy(const std::string& folder) {
  const std::string bytes = backup::read_or_empty(path_in(folder, identity_file));
  const auto identity = Identity::decode(std::string(backup::unsealed(bytes).value_or("")));
  return identity ? std::optional(*identity) : std::nullopt;
}

}  // namespace stela::salvage
