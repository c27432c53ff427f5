#pragma once

#include <string>

#include "harness/suite.hpp"

namespace stela::bench {

/// Markdown tables, each after an empty line: one with a row for each target whose figure was
/// measured, and one of the commands' times. Repetitions count with their median.
std::string ratio_tables(const Results& results);

}  // namespace stela::bench
