// The tables and rules for a capture's data, as MindSpore has them.
#pragma once

#include <span>
#include <vector>

#include "export/framework/step_communication.h"
#include "model/profile.h"
#include "model/table.h"
#include "read/framework/steps.h"
#include "read/mindspore/recorded.h"

namespace npuprof::mindspore {

// It must not outlive what was recorded.
Table kernel_details_table(const Recorded& recorded);

Table step_trace_time_table(const Recorded& recorded);

StepCommunication sort_communication(const Transits& transits, const Settings& settings,
                                     std::span<const Step> steps);

}  // namespace npuprof::mindspore
