// Summaries as bytes, to be cached or sent from a worker. Only a program of the same version and
// byte order reads them; any other makes them anew.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "app/answers/gather.h"

namespace npuprof::inline app {

// Raise this version whenever a summary would come out differently.
inline constexpr uint32_t kSummaryVersion = 5;

std::string pack(const InputSummary& summary);
// Returns nothing if the bytes are damaged or of another version.
std::optional<InputSummary> unpack_summary(std::string_view bytes);

}  // namespace npuprof::inline app
