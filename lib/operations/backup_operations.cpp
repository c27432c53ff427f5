#include "operations/operation.hpp"

namespace stela {

Operations backup_operations() { return {}; }

}  // namespace stela
