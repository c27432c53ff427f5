#pragma once

#include "invocation.hpp"

namespace stela::cli {

/// Parses the arguments into `call` and one command, and runs it or prints its help.
Result<void> run_command_line(int argc, char** argv, Invocation& call);

}  // namespace stela::cli
