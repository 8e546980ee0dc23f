#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/health.h"
#include "read/capture/capture.h"
#include "read/capture/framework_folder.h"
#include "read/capture/json_fields.h"

namespace npuprof::inline read {

// The folder's profiler_info. If that is missing or damaged, `health` says so, and it has no
// fields.
std::unique_ptr<JsonFields> read_profiler_info(const FrameworkFolder& folder, Health& health);

// The members of profiler_metadata.json, each value as Python would write it. An absent file has
// none.
using FrameworkMetadata = std::vector<std::pair<std::string, std::string>>;
FrameworkMetadata read_framework_metadata(const std::filesystem::path& folder, Health& health);

// The metadata of the folder's capture, if it can be read. Loading the capture reports its damage.
std::optional<Capture> open_capture_of(const FrameworkFolder& folder);

}  // namespace npuprof::inline read
