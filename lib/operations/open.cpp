#include <stela/store/store.hpp>

#include "base/errors.hpp"
#include "operations/socket/server.hpp"
#include "removal/upkeep.hpp"
#include "store/companion.hpp"

// A store is opened here, at the top, so that it can start what the parts above it run beside it.
namespace stela {

Result<Store> Store::open(const std::string& path, StoreOptions options) {
  Store store = STELA_TRY(open_bare(path, std::move(options)));
  if (options_of(store).mode != OpenMode::read_only) STELA_TRY(removal::start_upkeep(store));
  operator_socket::serve(store);
  return store;
}

Result<Store> Store::in_memory(StoreOptions options) {
  Store store = STELA_TRY(open_bare_in_memory(std::move(options)));
  STELA_TRY(removal::start_upkeep(store));
  return store;
}

}  // namespace stela
