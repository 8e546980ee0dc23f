// Reduces all inputs to summaries, a few at a time.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/progress.h"
#include "export/cluster/gathered.h"
#include "read/input/runs.h"

namespace npuprof::inline app {

struct GatherOptions {
  bool with_analysis = false;
  // A folder with KEY.summary for each input that is done. A worker that has failed leaves the
  // cause in KEY.error, which counts once.
  std::filesystem::path cache = {};
  LoadOptions part = {};
};

struct InputSummary {
  std::vector<RankSummary> ranks;
  std::vector<Finding> findings;  // With whole paths.
};

// Throws an InputError if nothing can be read.
InputSummary summarise(const Input& input, const LoadOptions& part, bool with_analysis);

std::string cache_key(const Input& input, const GatherOptions& options);

// Progress counts inputs. Throws an InputError if none can be read.
Gathered gather(const Run& run, const GatherOptions& options, Spill& spill, Progress& progress);

}  // namespace npuprof::inline app
