// What to record. Every way of starting ends in the names and values of PROFILING_OPTIONS.
#pragma once

#include <npuprof/msprof.h>

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "collector/json.h"

namespace npuprof::collector {

// How `npuprof record` speaks to the processes of its job.
inline constexpr const char* kLaunchOptionsVariable = "NPUPROF_RECORD_OPTIONS";
inline constexpr const char* kLaunchPidVariable = "NPUPROF_RECORD_PID";
inline constexpr const char* kLaunchTimeVariable = "NPUPROF_RECORD_TIME";  // Monotonic, in ns.

inline constexpr size_t kLongestOptions = sizeof(MsprofCommandHandleParams::profData) - 1;

// In the order of aclprofAicoreMetrics.
inline constexpr auto kMetricGroups = std::to_array<std::string_view>(
    {"ArithmeticUtilization", "PipeUtilization", "Memory", "MemoryL0", "ResourceConflictRatio",
     "MemoryUB", "L2Cache", "PipelineExecuteUtilization", "MemoryAccess"});

using Words = std::set<std::string, std::less<>>;

struct Options {
  JsonObject given;
  std::string output = ".";
  uint64_t switches = 0;  // PROF_*_MASK
  int level = 1;          // -1 without task times.
  std::string metrics;    // Empty without counters.
  bool samples_cores = false, counts_cache_writes = false, records_blocks = false;
  bool is_subscription = false;
  bool begins_with_warmup = false;  // No events are kept until the warm-up is ended.
  // A source with a rate of 0 is not sampled.
  uint32_t core_hz = 100, memory_hz = 0, network_hz = 0, link_hz = 0, media_hz = 0, host_hz = 50;
  uint32_t device_cpu_hz = 0, low_power_hz = 0;
  uint32_t pipe_sample_cycles = 1000;  // With PROF_INSTR_MASK.
  Words qos_streams, operator_types;
  Words host, host_usage;
  Words included_domains, excluded_domains;
  std::set<uint32_t> devices;  // If empty, those that the runtime opens.
  std::string job_id;
  int64_t rank = -1;
  uint64_t storage_limit_bytes = 0;
  int64_t delay_ns = 0, duration_ns = 0, flight_ns = 0, slow_step_ns = 0;
  int flight_signal = 0;

  bool has(uint64_t mask) const { return (switches & mask) != 0; }
};

// These throw a UsageError that names the option and what is allowed.
JsonObject parse_options(std::string_view source, std::string_view text);
Options read_options(JsonObject given);
void require_length(std::string_view name, std::string_view value, size_t most_bytes);
// The options that stand for ACL_PROF_* bits and an aclprofAicoreMetrics.
JsonObject options_of_switches(uint64_t switches, uint32_t metrics);

}  // namespace npuprof::collector
