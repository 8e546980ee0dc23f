#pragma once

#include <string_view>
#include <vector>

#include "model/job_settings.h"
#include "model/profile.h"

namespace npuprof::inline analyse {

// Something that the capture does not hold, and the options that would have recorded it.
struct Advice {
  std::string_view missing;  // A message for `say`.
  std::string_view msprof_option;
  std::string_view framework_option;  // For torch_npu and MindSpore.
};

// It leaves out the options that were on, even if they brought no data.
std::vector<Advice> recording_advice(const Profile& profile, const RecordedOptions& on);

}  // namespace npuprof::inline analyse
