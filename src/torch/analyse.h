#pragma once

#include <memory>

#include "framework/analyser.h"

namespace npuprof::torch {

// Damage goes into the input's health. An InputError means that nothing could be read, or that the
// folder lacks the steps asked for.
std::unique_ptr<Analyser> analyse(const AnalyserInput& input, Progress& progress);

}  // namespace npuprof::torch
