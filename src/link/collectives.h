#pragma once

#include "link/collective_launches.h"
#include "model/profile.h"

namespace npuprof {

// Groups one device's tasks into runs of collectives. `launched` is by launch, and may be shorter
// than the launches.
void add_collectives(const Column<LaunchedTransfer>& launched, uint16_t device, Profile& profile);

// Of the transfers from that one on.
void measure_bandwidth(Row first_transfer, Profile& profile);

}  // namespace npuprof
