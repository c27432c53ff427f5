#include "operations/operation.hpp"

namespace stela {

Operations removal_operations() { return {}; }

}  // namespace stela
