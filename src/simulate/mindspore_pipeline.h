#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "simulate/rank.h"

namespace npuprof::simulate {

// The samples that MindSpore takes of a data pipeline which keeps up with the device, and its
// trace of the batches that were fetched at those times.
void write_pipeline_samples(Rank& rank, std::span<const int64_t> batch_times_ns,
                            const std::filesystem::path& folder);

}  // namespace npuprof::simulate
