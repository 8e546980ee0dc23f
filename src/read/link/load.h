#pragma once

#include <filesystem>
#include <functional>

#include "base/progress.h"
#include "model/profile.h"

namespace npuprof::inline read {

// Reads, decodes and joins one capture, and never writes to it. Damage goes into the profile's
// health; an InputError means that nothing could be read.
Profile load_profile(const std::filesystem::path& capture, Progress& progress,
                     Extent extent = Extent::kWhole);

// The profile has only sessions and iterations.
Profile load_outline(const std::filesystem::path& capture);

// Chooses a window from the capture's outline. An empty window asks for the whole capture.
using ChooseWindow = std::function<Interval(const Profile& outline)>;

// As load_profile, but what is far from the window may be missing. See read/link/part.h.
Profile load_profile_around(const std::filesystem::path& capture, const ChooseWindow& choose,
                            Progress& progress);

}  // namespace npuprof::inline read
