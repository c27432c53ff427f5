#pragma once

#include <span>

#include "harness/suite.hpp"

namespace stela::bench {

/// Reads google-benchmark's JSON. A benchmark in a later file replaces that of an earlier one.
Results read_saved_results(std::span<const Path> files);

}  // namespace stela::bench
