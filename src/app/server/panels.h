// The answers about one rank that stand beside the timeline, as JSON.
#pragma once

#include <string>

#include "analyse/answers/what_if.h"
#include "app/answers/documents.h"
#include "app/server/open_rank.h"
#include "app/server/window.h"

namespace npuprof::inline app::server {

// It has the damage that has been found in the rank so far.
Context context_of(OpenRank& rank, Language language);
std::string html_member(const Document& document, Language language);

std::string report_json(OpenRank& rank, Language language);
// Beside the page's text, it has four times and a kind for each piece of work in one step.
std::string what_if_json(OpenRank& rank, const WantedChanges& wanted, Language language);
std::string memory_json(const OpenRank& rank, Frame frame, Language language);
// Cells are strings or null, since a double cannot hold a time. Rows and time are limited, but far
// less so for a result that is to be saved.
std::string query_json(OpenRank& rank, const std::string& query, bool is_for_saving);

}  // namespace npuprof::inline app::server
