#pragma once

#include <filesystem>
#include <vector>

#include "base/progress.h"
#include "simulate/job.h"

namespace npuprof::simulate {

// Writes a capture for each rank, and truth.json, and returns their paths. They appear all at once
// or not at all. Throws a UsageError if the job does not add up, or if the folder holds anything.
std::vector<std::filesystem::path> write_job(Job job, const std::filesystem::path& folder,
                                             Progress& progress);

}  // namespace npuprof::simulate
