#pragma once

#include <string>
#include <vector>

namespace stela::bench {

/// Names one measured number.
struct Figure {
  std::string benchmark{};
  std::string counter = "items_per_second";
};

/// With `none`, the figure and its ratio are only shown.
enum class Bound { at_least, at_most, none };

/// A bound on `figure` divided by `baseline`, or on `figure` itself if there is no baseline.
struct Target {
  Figure figure;
  Bound bound;
  double value;
  Figure baseline{};
};

std::vector<Target> targets();

}  // namespace stela::bench
