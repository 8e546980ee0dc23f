// Reduces all inputs to summaries, a few at a time.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/progress.h"
#include "cluster/spill.h"
#include "cluster/summary.h"
#include "input/runs.h"

namespace npuprof {

struct GatherOptions {
  bool with_analysis = false;
  // A folder with KEY.summary for each input that is done. A worker that has failed leaves the
  // cause in KEY.error, which counts once.
  std::filesystem::path cache = {};
  LoadOptions part = {};
};

struct Gathered {
  std::vector<RankSummary> ranks;       // By rank, each once. Their analyses are in the spill.
  std::vector<Spill::Ticket> analyses;  // As the ranks.
  std::vector<const Input*> inputs;     // As the ranks.
  std::vector<Finding> findings;
  std::vector<std::string> skipped;  // Why each input that is left out could not be read.
  size_t reused = 0;
  LoadOptions part;
  std::vector<uint32_t> absent_ranks;  // Of the job, as far as its metadata and links tell.
  // Empty unless the folder has several runs.
  std::string run;
  std::vector<std::string> other_runs;
};

std::string cache_key(const Input& input, const GatherOptions& options);

// Progress counts inputs. Throws an InputError if none can be read.
Gathered gather(const Run& run, const GatherOptions& options, Spill& spill, Progress& progress);

}  // namespace npuprof
