#pragma once

#include <string>
#include <vector>

#include "analyse/fusion/patterns.h"
#include "model/trace/trace.h"

namespace npuprof::inline analyse {

// All places where one pattern occurs. No kernel is in two.
struct Matches {
  const Pattern* pattern;
  std::vector<std::vector<Row>> places = {};  // Each has its kernels' rows, in order.
  std::string types = {};                     // Of a repeated run, which has no name.
};

// Searches the kernels that start within the window, which holds that many steps.
std::vector<Matches> find_matches(const Trace& trace, Interval window, double steps);

}  // namespace npuprof::inline analyse
