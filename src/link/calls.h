#pragma once

#include <vector>

#include "capture/capture.h"
#include "decode/host_data.h"
#include "link/names.h"
#include "model/profile.h"

namespace npuprof {

// One kind for each signature, in the same order.
std::vector<CallKind> name_calls(const HostData& host, Names& names);

// Moves the calls into the profile, and leaves `raw` empty.
void place_calls(const Capture& capture, Column<RawCall>& raw, Calls& calls);

}  // namespace npuprof
