#pragma once

#include <vector>

#include "model/profile.h"
#include "read/capture/capture.h"
#include "read/decode/host_data.h"
#include "read/link/names.h"

namespace npuprof::inline read {

// One kind for each signature, in the same order.
std::vector<CallKind> name_calls(const HostData& host, Names& names);

// Moves the calls into the profile, and leaves `raw` empty.
void place_calls(const Capture& capture, Column<RawCall>& raw, Calls& calls);

}  // namespace npuprof::inline read
