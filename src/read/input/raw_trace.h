// Raw data in the forms that exports are read into.
#pragma once

#include "model/trace/builder.h"
#include "read/input/recording.h"

namespace npuprof::inline read {

void read_recording(const Recording& recording, TraceBuilder& builder);
MemoryUse read_raw_memory(const Recording& recording, const Trace& trace);

}  // namespace npuprof::inline read
