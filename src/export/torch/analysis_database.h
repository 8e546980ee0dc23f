#pragma once

#include <vector>

#include "export/framework/step_communication.h"
#include "model/rank_analysis.h"
#include "model/table.h"
#include "read/torch/recorded.h"

namespace npuprof::torch {

CommunicationRules communication_rules();

// Adds what the CommAnalyzer tables hold: each collective's times and media, and the links.
void add_communication_records(const Transits& transits, std::span<const Step> steps,
                               RankAnalysis& analysis);

// The tables of analysis.db. The recording must have a profile. They must not outlive the transits.
std::vector<Table> analysis_tables(const Recorded& recorded, const Transits& transits);

}  // namespace npuprof::torch
