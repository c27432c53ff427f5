#include "operations/operation.hpp"

namespace stela {

Operations metric_operations() { return {}; }

}  // namespace stela
