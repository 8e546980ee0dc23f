// Removes what no longer belongs beside results. Failures throw an Error that names the file.
#pragma once

#include <filesystem>
#include <span>

namespace npuprof::inline exporting {

void remove_earlier_file(const std::filesystem::path& file);

// What SQLite and MindStudio Insight keep beside results that are about to change.
void remove_stale_side_files(std::span<const std::filesystem::path> changing);

// What a killed run left on a file system without unnamed files.
void remove_abandoned_partial_files(const std::filesystem::path& folder);

}  // namespace npuprof::inline exporting
