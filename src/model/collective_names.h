// A collective has the same name on all ranks of its group, since they launch in the same order.
#pragma once

#include <cstdint>

#include "model/profile.h"

namespace npuprof::inline model {

StringId name_collective(StringId launch_name, StringId group_hash, int64_t place, uint32_t run,
                         StringPool& strings);

// Numbers those rows, which are of one device, by their place in their group and their run.
void name_collectives(Row first, Row end, Profile& profile);

// Those that the AI CPU drives have places of their own in their group.
bool is_counted_apart(const Collective& collective, const Profile& profile);

}  // namespace npuprof::inline model
