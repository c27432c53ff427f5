#include "declaration.hpp"

namespace stela::cli {

void declare_removal(Syntax /*program*/) {}

}  // namespace stela::cli
