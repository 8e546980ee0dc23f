#pragma once

#include <vector>

#include "analyse/cluster/summary.h"
#include "export/cluster/spill.h"
#include "read/input/open_input.h"

namespace npuprof::inline exporting {

// The ranks of a run, with what it takes to write the vendor's files or to read a rank again.
struct Gathered : RunSummary {
  std::vector<Spill::Ticket> analyses;  // Indexed like the ranks.
  std::vector<const Input*> inputs;     // Indexed like the ranks.
  std::vector<Finding> findings;
  size_t reused = 0;
  LoadOptions part;
};

}  // namespace npuprof::inline exporting
