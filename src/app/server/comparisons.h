// Answers about several inputs, as JSON. Inputs that are not open are read for them and let go.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "app/answers/documents.h"
#include "app/server/rank_cache.h"

namespace npuprof::inline app::server {

class Comparisons {
 public:
  explicit Comparisons(RankCache& cache) : cache_(cache) {}

  // Analyses the job that the input belongs to.
  std::string cluster_json(size_t input, Language language);
  // How far the clock of each of these open ranks is ahead. Nothing is read for it.
  std::string clocks_json(std::span<const size_t> inputs);
  std::string diff_json(size_t before, size_t after, Language language);
  // A row for the first rank of each job.
  std::string runs_json(Language language);

 private:
  struct Measured {
    DiffSide usual;
    std::optional<DiffSide> prefill;
    RankReport summary;
    std::vector<Phrase> damage;
  };
  struct JobAnswer {
    Document document;
    std::string ranks_json;
  };

  Measured measure(size_t input);
  JobAnswer analyse_job(size_t input);

  RankCache& cache_;
  std::mutex cluster_mutex_, measured_mutex_;
  std::map<size_t, JobAnswer> clusters_;  // By job.
  std::map<size_t, Measured> measured_;   // Of inputs that were read for a comparison alone.
};

}  // namespace npuprof::inline app::server
