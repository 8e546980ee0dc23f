// What is kept of a rank once it has been read: nothing for each kernel, and a few numbers for each
// collective.
#pragma once

#include <string>
#include <vector>

#include "analyse/answers/groups.h"
#include "model/rank_analysis.h"
#include "model/trace/trace.h"

namespace npuprof::inline analyse {

struct CollectiveSummary {
  int64_t start_ns, end_ns;
  int64_t computed_by_start_ns, computed_by_end_ns;  // Since the recording began.
  // Hashes, which are the same on each side. That of the size is 0 if it is unknown or may differ.
  uint32_t type;
  uint16_t size;
  uint16_t blocks;  // No kernel was running as it ended.
};

// A rank's collectives in one group, or its exchanges with one peer.
struct Lane {
  std::string group;
  bool is_point_to_point = false;
  std::vector<CollectiveSummary> runs;
};

struct TypeTime {
  std::string type;
  uint64_t count = 0;
  double ns = 0;
};

struct LinkSummary {
  std::string group, type, medium;
  uint32_t source = 0, destination = 0;  // Places in the group.
  double bytes = 0, ns = 0;
};

struct StepSummary {
  std::string id;
  Interval span{};
  TimeSplit split;
};

// A stretch of a pipeline stage's step.
struct StageBlock {
  enum Kind : uint64_t { kForward, kExchange, kOther, kBackward };
  Interval span;
  Kind kind;
};

struct RankSummary {
  std::string path, host_name, host_uid;
  uint32_t rank = 0, device = 0;
  bool has_kernels = false;
  Interval span{};
  TimeSplit split;
  std::vector<StepSummary> steps;  // Without partial ones.
  int64_t computed_before_steps_ns = 0;
  std::vector<TypeTime> kernel_types;
  uint64_t role = 0;  // A hash of the collectives in a typical step.
  Interval longest_gap{};
  int64_t bubble_ns = 0;  // Exposed time in sends and receives.
  std::vector<Lane> lanes;
  std::vector<LinkSummary> links;
  std::vector<GroupTime> groups;
  bool has_communicating_kernels = false;
  std::vector<StageBlock> stage_blocks;  // Of the first step, if the rank sends or receives.
  std::string analysis;                  // From store_analysis, if the vendor's files are wanted.
};

RankSummary summarise_rank(const Trace& trace, const RankAnalysis& analysis, std::string path);

// What turns a sum over the recording into one for a step.
double steps_in(const RankSummary& rank);

struct RunSummary {
  std::vector<RankSummary> ranks;      // By rank, each once.
  std::vector<Phrase> skipped;         // Why each input that is left out could not be read.
  std::vector<uint32_t> absent_ranks;  // As far as the metadata and the links tell.
  // These two are empty unless the folder has several runs.
  std::string run;
  std::vector<std::string> other_runs;
};

}  // namespace npuprof::inline analyse
