#pragma once

#include <string>

#include "harness/suite.hpp"

namespace stela::bench {

/// A Markdown table with a row for each target whose figure was measured; empty if none was.
/// Repetitions count with their median.
std::string ratio_table(const Results& results);

}  // namespace stela::bench
