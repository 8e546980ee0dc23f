#include "simulate/simulate.h"

#include <fmt/core.h>

#include "base/error.h"
#include "simulate/chip_options.h"
#include "simulate/cluster.h"
#include "simulate/truth.h"

namespace npuprof::simulate {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTruthFile = "truth.json";

void complete(Job& job) {
  const auto require = [](bool holds, const std::string& otherwise) {
    if (!holds) throw UsageError(otherwise);
  };
  if (job.tensor_parallel == 0) job.tensor_parallel = job.ranks_per_stage() % 2 == 0 ? 2 : 1;
  require(job.ranks % (job.tensor_parallel * job.pipeline_parallel) == 0,
          "--ranks must be a multiple of --tensor-parallel times --pipeline-parallel");
  require(job.collectives == Collectives::kOnHost || job.execution == Execution::kEager,
          "--collectives: aicpu and fused need --execution eager");
  require(job.variants + job.streams == 2 || job.execution == Execution::kEager,
          "--variants and --streams: need --execution eager");
  require(job.collectives != Collectives::kOnAiCpu ||
              job.tensor_parallel * job.pipeline_parallel > 1 || (job.ranks > 1 && !job.serves),
          "--collectives aicpu: this job has no collectives");
  if (job.collectives == Collectives::kFused) {
    require(job.tensor_parallel > 1, "--collectives fused: needs a --tensor-parallel of 2 or more");
    require(job.ranks <= job.ranks_per_host || job.ranks_per_host % job.tensor_parallel == 0,
            "--collectives fused: each tensor group must be on one host; change --ranks-per-host");
  }
  require(job.collectives == Collectives::kOnHost || job.chip->has(Chip::kDrivenCollectives),
          "--collectives: aicpu and fused need --chip " + chip_options(Chip::kDrivenCollectives));
  require(job.execution != Execution::kReplay || job.chip->has(Chip::kStreamCaptures),
          fmt::format("--execution replay: the {} cannot capture a stream",
                      job.chip->simulated.option));
  require(!job.captures_unrecorded ||
              (job.execution == Execution::kReplay && job.framework == Framework::kNone),
          "--captured-before: needs --execution replay, and no --framework");
  require(!job.has_experts || (job.serves && job.collectives == Collectives::kOnHost),
          "--experts: needs --job serve, and --collectives host");
  require(job.framework == Framework::kTorch || (job.stall_cause != StallCause::kDataLoader &&
                                                 job.stall_cause != StallCause::kCollection),
          "--stall-cause: loader and gc need --framework pt");
  if (job.records != Records::kCurrent) {
    require(!job.chip->has_wide_ids(),
            fmt::format("--records: the {} has only the current ones", job.chip->simulated.option));
    require(job.collectives == Collectives::kOnHost,
            "--collectives: aicpu and fused need --records current");
  }
  require(!job.samples_cache_capacity || job.chip->scheduler == Scheduler::kFirmware,
          "--llc-capacity: needs --chip 310");
  job.samples_system |= job.records_everything || job.samples_cache_capacity;
  require(!job.samples_cores || job.level > 0, "--sample-cores: level 0 has no counters");
  const auto require_rank = [&](std::string_view option, std::optional<uint32_t> rank) {
    require(rank.value_or(0) < job.ranks,
            fmt::format("{}: the ranks are 0 to {}", option, job.ranks - 1));
  };
  require_rank("--slow-rank", job.slow_rank);
  require_rank("--stall-rank", job.stalling_rank);
  require_rank("--leak-rank", job.leaking_rank);
  if (job.slow_link) {
    require_rank("--slow-link", std::max(job.slow_link->first, job.slow_link->second));
    require(job.slow_link->first != job.slow_link->second, "--slow-link: give two different ranks");
  }
  require(!job.stalling_rank || job.steps >= job.stall_every,
          fmt::format("--stall-rank: stalls need at least {} --steps", job.stall_every));
  require(job.slow_steps.first <= std::min(job.slow_steps.second, job.steps),
          "--slow-steps: the job has none of them");
  require(job.clock_skew_us == 0 || job.ranks > job.ranks_per_host,
          "--clock-skew-us: all ranks are on one host; lower --ranks-per-host");
}

// A fault that leaves no trace would make the truth a lie.
void require_used_link(const Job& job, const Cluster& cluster) {
  if (!job.slow_link) return;
  const auto [a, b] = *job.slow_link;
  if (cluster.ranks()[a].truth.transferred_bytes.contains(b) ||
      cluster.ranks()[b].truth.transferred_bytes.contains(a)) {
    return;
  }
  throw UsageError(fmt::format("--slow-link: ranks {} and {} exchange no data in this job", a, b));
}

}  // namespace

std::vector<fs::path> write_job(Job job, const fs::path& folder, Progress& progress) {
  complete(job);
  const fs::path hidden = folder / ".npuprof-partial-simulation";
  if (fs::is_directory(folder)) fs::remove_all(hidden);  // What a killed run left.
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw UsageError(folder.string() + ": is not a new or empty folder");
  }
  std::vector<fs::path> paths;
  try {
    Cluster cluster(job, hidden);
    progress.expect(job.steps);
    for (uint32_t step = 1; step <= job.steps; ++step) {
      cluster.run_step(step);
      if (step == 1) require_used_link(job, cluster);
      progress.advance(1);
    }
    cluster.finish();
    append_to_file(hidden / kTruthFile, describe_truth(job, cluster));
    for (const Rank& rank : cluster.ranks()) {
      paths.push_back(folder / rank.recorder.machine().folder_name());
    }
    paths.push_back(folder / kTruthFile);
    for (const fs::path& path : paths) fs::rename(hidden / path.filename(), path);
    fs::remove(hidden);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove_all(hidden, ignored);
    throw;
  }
  return paths;
}

}  // namespace npuprof::simulate
