// What is damaged or missing in a rank's input.
#pragma once

#include <string>

#include "app/server/open_rank.h"

namespace npuprof::inline app::server {

std::string health_json(OpenRank& rank, Language language);

}  // namespace npuprof::inline app::server
