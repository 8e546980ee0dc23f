// Collectives, which all ranks of a group take part in at once.
#pragma once

#include <span>
#include <string>

#include "simulate/rank.h"
#include "simulate/transformer.h"

namespace npuprof::simulate {

uint16_t stream_of(Collective::Group group);

// For a send, `members` are the sender and the receiver.
void communicate(const Collective& collective, const std::string& group_name,
                 std::span<Rank* const> members);

}  // namespace npuprof::simulate
