// What a framework's analyser works out for one rank, and the vendor's cluster tool starts from.
// The units are the vendor's.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/column.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

struct StepRecord {
  // The columns of step_trace_time.csv, in microseconds.
  enum Part : uint8_t {
    kComputing,
    kExposed,
    kOverlapped,
    kCommunication,
    kFree,
    kStage,
    kBubble,
    kPreparing = 8
  };
  StringId step;
  uint32_t device;
  std::array<double, 9> us;
};

// One run of a collective, or for a link all runs of one type.
struct RecordKey {
  StringId step, name, group;
  uint32_t is_point_to_point;
};

struct CollectiveRecord {
  enum Part : uint8_t { kElapsed, kTransit, kWait, kSynchronization, kIdle };
  RecordKey key;
  double start_us;
  std::array<double, 5> ms;
};

// The transits of one size over one medium, beside the totals of that medium.
struct MediumRecord {
  RecordKey key;
  StringId medium;
  uint32_t count;
  double total_mb, total_ms, gigabytes_per_s, large_share;
  double size_mb, size_ms;
};

struct LinkRecord {
  RecordKey key;  // The name is such as "allreduce-top1" or "allreduce-total".
  StringId medium, collective;
  uint32_t source, destination;  // Places in the group.
  double mb, ms;
};

template <class Strings>
struct AnalysisWith {
  Strings strings;
  std::vector<StepRecord> steps;
  std::vector<CollectiveRecord> collectives;
  std::vector<MediumRecord> media;  // Those of one collective are together.
  std::vector<LinkRecord> links;
  // JSON objects from profiler_metadata.json, or empty.
  std::string distributed_args, parallel_group_info;
};

using RankAnalysis = AnalysisWith<StringPool>;

}  // namespace npuprof::inline model
