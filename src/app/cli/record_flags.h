// The flags of `npuprof record` that say what to record, for either collector.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "collector/json.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace npuprof::inline app {

using RecordFlags = std::map<std::string, std::string>;  // Those given, by name without dashes.

// `flags` must outlive the parsing.
void add_record_flags(CLI::App& command, RecordFlags& flags);

// Both throw a UsageError for a flag that only the other collector has.
collector::JsonObject options_for_collector(const RecordFlags& flags,
                                            const std::filesystem::path& output);
std::vector<std::string> words_for_msprof(const RecordFlags& flags,
                                          const std::filesystem::path& output);

}  // namespace npuprof::inline app
