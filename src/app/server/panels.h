// The answers about one rank that stand beside the timeline, as JSON.
#pragma once

#include <string>

#include "app/server/open_rank.h"
#include "app/server/window.h"

namespace npuprof::inline app::server {

std::string report_json(OpenRank& rank);
std::string health_json(OpenRank& rank);
std::string memory_json(const OpenRank& rank, Frame frame);
// Cells are strings or null, since a double cannot hold a time. Rows and time are limited.
std::string query_json(OpenRank& rank, const std::string& query);

}  // namespace npuprof::inline app::server
