#pragma once

#include <cstdint>
#include <set>

#include "read/capture/discover.h"

namespace npuprof::inline read {

// The numbers of the steps that a recording marks, in little memory however large it is. What
// cannot be read has none.
std::set<uint32_t> list_marked_steps(const Found& found);

}  // namespace npuprof::inline read
