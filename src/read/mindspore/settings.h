// What a run was asked to record, from its profiler_info, and how to read its clock.
#pragma once

#include <cstdint>
#include <optional>

#include "read/framework/info.h"

namespace npuprof::mindspore {

// An option that is absent from profiler_info follows from the files that are there.
struct Settings {
  uint32_t rank = 0;
  uint32_t pipeline_number = 0;  // In the names of the data pipeline's files.
  bool is_before_27 = false;
  bool is_level0 = false;
  bool records_only_marks = false;  // ProfilerLevel.LevelNone.
  bool is_graph_level = false;      // Jit level O2, which launches whole graphs.
  bool has_schedule = true;
  std::optional<bool> records_cpu, records_npu, records_memory, records_shapes;

  bool has_step_ids() const { return has_schedule && !is_graph_level; }
};

Settings read_settings(const FrameworkFolder& folder, const std::optional<Capture>& capture,
                       Health& health);

// Times beyond this come from damage. Within it, no sum or difference of two can overflow.
inline constexpr int64_t kLatestNs = int64_t{1} << 62;

// The host's ticks as wall-clock time. Unlike msprof, MindSpore rounds to the nearest nanosecond
// and ignores the delay of the reading. Without a capture, times count from the host's start.
struct HostClock {
  double mhz = 100;
  uint64_t sync_ticks = 0;
  int64_t sync_ns = 0;

  std::optional<int64_t> to_ns(uint64_t ticks) const;
};

HostClock read_host_clock(const FrameworkFolder& folder, const Capture& capture);

}  // namespace npuprof::mindspore
