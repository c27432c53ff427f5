#include "declaration.hpp"

namespace stela::cli {

void declare_backups(Syntax /*program*/) {}

}  // namespace stela::cli
