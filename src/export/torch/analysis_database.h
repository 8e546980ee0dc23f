#pragma once

#include <vector>

#include "export/framework/step_communication.h"
#include "model/table.h"
#include "read/torch/recorded.h"

namespace npuprof::torch {

CommunicationRules communication_rules();

// The CommAnalyzer tables, which must not outlive the transits.
std::vector<Table> communication_tables(const Transits& transits, std::span<const Step> steps);

// The tables of analysis.db. The recording must have a profile. They must not outlive the transits.
std::vector<Table> analysis_tables(const Recorded& recorded, const Transits& transits);

}  // namespace npuprof::torch
