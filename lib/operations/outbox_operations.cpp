#include "operations/operation.hpp"

namespace stela {

Operations outbox_operations() { return {}; }

}  // namespace stela
