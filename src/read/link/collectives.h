#pragma once

#include "model/profile.h"
#include "read/link/collective_launches.h"

namespace npuprof::inline read {

// Groups one device's tasks into runs of collectives. `launched` is by launch, and may be shorter
// than the launches.
void add_collectives(const Column<LaunchedTransfer>& launched, uint16_t device, Profile& profile);

// Of the transfers from that one on.
void measure_bandwidth(Row first_transfer, Profile& profile);

}  // namespace npuprof::inline read
