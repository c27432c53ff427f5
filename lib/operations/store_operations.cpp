#include "operations/operation.hpp"

namespace stela {

Operations store_operations() { return {}; }

}  // namespace stela
