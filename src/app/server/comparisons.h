// Answers about several inputs, as JSON. Inputs that are not open are read for them and let go.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "analyse/answers/step_sums.h"
#include "app/server/rank_cache.h"

namespace npuprof::inline app::server {

class Comparisons {
 public:
  explicit Comparisons(RankCache& cache) : cache_(cache) {}

  // Analyses the job that the input belongs to.
  std::string cluster_json(size_t input);
  std::string diff_json(size_t before, size_t after);

 private:
  DiffSide side_of(size_t input);

  RankCache& cache_;
  std::mutex cluster_mutex_, diff_mutex_;
  std::map<size_t, std::string> clusters_;  // By job.
  std::map<size_t, DiffSide> sides_;        // Of inputs that were read for a diff alone.
};

}  // namespace npuprof::inline app::server
