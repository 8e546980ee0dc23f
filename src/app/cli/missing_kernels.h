#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace npuprof::inline app {

// A line for each capture of a device, which says why it has no kernel. It is empty if any capture
// in the folders has one, since a job's launcher often opens a device and leaves the work to
// others.
std::vector<std::string> explain_missing_kernels(const std::vector<std::filesystem::path>& folders);

}  // namespace npuprof::inline app
