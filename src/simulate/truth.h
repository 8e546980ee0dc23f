#pragma once

#include <string>

#include "simulate/cluster.h"

namespace npuprof::simulate {

// The text of truth.json. docs/simulate.md names its members.
std::string describe_truth(const Job& job, const Cluster& cluster);

}  // namespace npuprof::simulate
