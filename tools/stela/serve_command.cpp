#include "declaration.hpp"

namespace stela::cli {

void declare_serve(Syntax /*program*/) {}

}  // namespace stela::cli
