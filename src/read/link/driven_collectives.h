// Collectives whose tasks an AI CPU kernel hands to the device. The host launches only that kernel,
// so the tasks are found by their streams and their time.
//
// If the kernel was launched inside a collective, they join that collective. If it serves a fused
// kernel, they are a collective of their own.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "model/profile.h"
#include "read/decode/device_data.h"
#include "read/decode/host_data.h"
#include "read/link/names.h"
#include "read/link/operators.h"
#include "read/link/runs.h"

namespace npuprof::inline read {

struct DrivenGroup {
  StringId name, fused_name, hash;
};

// What needs the host's dictionary, which is gone by the time devices are linked.
struct DrivenDescriptions {
  struct OfDevice {
    std::vector<TransferKind> kinds;            // As RawDrivenCollectives::transfer_details.
    std::vector<CollectiveLaunch> collectives;  // As RawDrivenCollectives::collectives.
  };

  absl::flat_hash_map<StringId, DrivenGroup> groups;  // By hash, as are the groups below.
  absl::flat_hash_map<uint16_t, StringId> group_of_kernel_stream;
  absl::flat_hash_map<uint16_t, std::vector<StringId>> groups_of_task_stream;
  std::vector<OfDevice> devices;
};

DrivenDescriptions describe_driven_collectives(const HostData& host,
                                               std::span<const DeviceData> devices, Names& names);

// The collectives that the host launched on this device must be the profile's last, with their
// transfers. Both stay in order.
void add_driven_collectives(const DrivenDescriptions& descriptions, const RawDrivenCollectives& raw,
                            const DeviceRuns& runs, bool is_damaged, uint16_t device,
                            const Operators& operators, Profile& profile);

}  // namespace npuprof::inline read
