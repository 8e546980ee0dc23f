// What the commands that answer questions can read: raw captures, and exports without raw data.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "capture/discover.h"
#include "import/export_files.h"

namespace npuprof {

// One process's recording, which is usually one rank's.
struct Input {
  std::filesystem::path path;
  std::optional<Found> raw;
  ExportFiles exported;  // Used only without raw data.
};

struct Inputs {
  std::vector<Input> all;  // Sorted by path, and never empty.
  std::vector<std::string> unreadable;
};

// `path` is a folder, or one exported file. Throws an InputError if there is nothing.
Inputs find_inputs(const std::filesystem::path& path);

// Without reading the data. Throws an InputError if the metadata is damaged.
std::optional<uint32_t> rank_of(const Found& found);
std::optional<uint32_t> rank_of(const Input& input);
// By the name of a framework's profiler_info beside an export, or else by its manifest.
std::optional<uint32_t> rank_in_metadata(const Input& input);

struct Fingerprint {
  uint64_t bytes = 0;  // Of the files that would be read.
  uint64_t hash = 0;   // Of their paths, sizes and times of change.
};
Fingerprint fingerprint_of(const Input& input);

}  // namespace npuprof
