#include "declaration.hpp"

namespace stela::cli {

void declare_metrics(Syntax /*program*/) {}

}  // namespace stela::cli
