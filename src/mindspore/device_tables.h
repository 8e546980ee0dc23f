// The tables and rules for a capture's data, as MindSpore has them.
#pragma once

#include <span>
#include <vector>

#include "framework/step_communication.h"
#include "framework/steps.h"
#include "mindspore/timeline.h"
#include "model/profile.h"
#include "model/table.h"

namespace npuprof::mindspore {

// It refers to all of its arguments. The profile may be null.
Table kernel_details_table(const Profile* profile, const Settings& settings,
                           const HostActivity& host, const Timeline& timeline,
                           std::span<const Step> steps);

Table step_trace_time_table(const HostActivity& host, const Timeline& timeline,
                            std::span<const Step> steps);

StepCommunication sort_communication(const Transits& transits, const Settings& settings,
                                     std::span<const Step> steps);

}  // namespace npuprof::mindspore
