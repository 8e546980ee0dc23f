#pragma once

#include <string>

#include "app/server/open_rank.h"

namespace npuprof::inline app::server {

// All that is known of one slice: its place, tables of facts, its stack and its arrows.
std::string details_json(const OpenRank& rank, SliceAddress at);

// Formats a cell for people to read. Times are microseconds, and a missing value is empty.
std::string cell_text(const Cell& cell);

}  // namespace npuprof::inline app::server
