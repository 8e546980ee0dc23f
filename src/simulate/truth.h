#pragma once

#include <string>

#include "simulate/cluster.h"

namespace npuprof::simulate {

// The text of truth.json, which docs/simulate.md describes.
std::string describe_truth(const Job& job, const Cluster& cluster);

}  // namespace npuprof::simulate
