#pragma once

#include <filesystem>
#include <optional>

#include "read/capture/discover.h"
#include "read/capture/identity.h"
#include "read/import/export_files.h"

namespace npuprof::inline read {

// One process's recording, which is usually one rank's: raw data, or else an export.
struct Input {
  std::filesystem::path path;
  std::optional<Found> raw;
  ExportFiles exported;  // Used only without raw data.
  Identity identity = {};
};

struct Fingerprint {
  uint64_t bytes = 0;  // Of the files that would be read.
  uint64_t hash = 0;   // Of their paths, sizes and times of change.
};
Fingerprint fingerprint_of(const Input& input);

// From metadata alone. Where that is damaged the result is empty, and reading the input says why.
Identity identify(const Input& input);

}  // namespace npuprof::inline read
