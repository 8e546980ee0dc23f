#pragma once

#include <vector>

#include "framework/step_communication.h"
#include "model/table.h"

namespace npuprof {

// The tables of msprof's communication_analyzer.db, or none without transits. They refer to those.
std::vector<Table> communication_database(const Transits& transits);

}  // namespace npuprof
