// MindSpore's operator_memory and memory_record tables.
#pragma once

#include <cstdint>

#include "model/profile.h"
#include "model/table.h"
#include "read/mindspore/pool.h"

namespace npuprof::mindspore {

// Neither result may outlive its arguments.
Table operator_memory_table(const PoolActivity& pool);
// The pool's samples and the graph engine's, each followed by their sum; then the process's.
Table memory_record_table(const PoolActivity& pool, const Profile* profile, uint32_t rank);

}  // namespace npuprof::mindspore
