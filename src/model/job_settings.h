// What a recording's metadata says of how it was made, and of the job around it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace npuprof::inline model {

// The options that are known to have been on. Advice never names one of these.
struct RecordedOptions {
  bool tasks = false, calls = false, level1 = false;
  bool core_counters = false, pipe_counters = false, l2_cache = false;
  bool device_memory = false, task_memory = false, ai_cpu = false, marks = false;
  bool expandable_segments = false;  // This one is an option of torch_npu's allocator.
};

// A communication group, as the framework names it.
struct Group {
  std::string hash;             // All of the vendor's other files know the group by this.
  std::string name;             // Such as "tp" or "dp_cp".
  std::vector<uint32_t> ranks;  // Indexed by the place in the group.
};

}  // namespace npuprof::inline model
