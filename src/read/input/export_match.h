// How an export stands to raw data.
#pragma once

#include <filesystem>
#include <span>

#include "read/import/export_files.h"
#include "read/input/recording.h"

namespace npuprof::inline read {

// False once all of a capture's raw data has been cleared.
bool has_slices(const std::filesystem::path& capture);

// Whether the export has events that the raw data, which it was made from, no longer has. The
// frameworks clear raw data once they have exported it, and so do users.
bool outlives_raw_data(const ExportFiles& files, const Found& raw);

// Whether the files, which no manifest lists, have the very kernels of the recording.
bool are_exports_of(std::span<const std::filesystem::path> files, const Recording& recording);

}  // namespace npuprof::inline read
