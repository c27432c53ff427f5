#pragma once

#include "declaration.hpp"

// Each is in the file of its commands.
namespace stela::cli {

void declare_outbox(Syntax program);
void declare_status(Syntax program);

}  // namespace stela::cli
