#pragma once

#include <filesystem>

#include "base/progress.h"
#include "model/profile.h"

namespace npuprof {

// Reads, decodes and joins one capture, and never writes to it. Damage goes into the profile's
// health; an InputError means that nothing could be read.
Profile load_profile(const std::filesystem::path& capture, Progress& progress,
                     Extent extent = Extent::kWhole);

}  // namespace npuprof
