// Ties each task that the host launched to the call that launched it, and to its operator.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>

#include "model/profile.h"
#include "read/capture/capture.h"
#include "read/decode/host_data.h"
#include "read/link/batches.h"
#include "read/link/collective_launches.h"
#include "read/link/names.h"
#include "read/link/operators.h"

namespace npuprof::inline read {

struct LaunchKey {
  uint64_t key;
  uint32_t batch;
  Row launch;
};

// How one device's launches can be found.
struct DeviceLaunches {
  Column<LaunchKey> keys;  // In time order.
  BatchCounter batches{{}};
  absl::flat_hash_map<uint32_t, uint16_t> streams;  // By task, where task ids have 32 bits.
};

struct LaunchIndex {
  std::map<uint32_t, DeviceLaunches> devices;
  Column<LaunchedTransfer> transfers;  // By launch, up to the last one of a collective.
  bool lacks_node_basics = false;      // Though the level and the calls say that there were some.
};

// Fills the profile's launches, copies and launched collectives. Its call kinds and health must be
// filled.
LaunchIndex link_launches(const Capture& capture, const HostData& host, Names& names,
                          Operators& operators, Profile& profile);

}  // namespace npuprof::inline read
