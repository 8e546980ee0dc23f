#pragma once

#include <filesystem>

#include "model/health.h"

namespace npuprof::inline read {

// Adds what npuprof's own collector lost or left out. The vendor's captures have no such log.
void read_collector_log(const std::filesystem::path& capture, Health& health);

}  // namespace npuprof::inline read
