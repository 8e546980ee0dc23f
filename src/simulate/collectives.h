// Collectives, which all ranks of a group take part in at once.
//
// Within a host, each rank exchanges data with every other over a plane of its own, and the whole
// collective is one task with subtasks. Between hosts it takes a logarithmic number of rounds over
// RDMA, and each step is a task.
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
