#include "operations/operation.hpp"

namespace stela {

Operations browse_operations() { return {}; }

}  // namespace stela
