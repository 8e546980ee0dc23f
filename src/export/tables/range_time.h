#pragma once

#include "model/profile.h"
#include "model/table.h"

namespace npuprof::inline exporting {

// The kernels and device time of each range that the program marked. A range that was set on a
// stream has the kernels that ran there between its two ends. Any other has those that its thread
// launched in it, or, if that thread never launches, those that any thread did: torch_npu leaves
// launching to a thread of its own. The kernels of a graph count where the graph was started.
// Without `knows_kernels`, the kernels and their time are null.
Table range_time_table(const Profile& profile, bool knows_kernels);

}  // namespace npuprof::inline exporting
