#pragma once

#include "framework/cann_database.h"
#include "model/profile.h"
#include "torch/host_trace.h"
#include "torch/links.h"
#include "torch/operator_tree.h"
#include "torch/settings.h"

namespace npuprof::torch {

// One profiled run, read and joined. Tables and layers refer to it.
struct Run {
  const Profile* profile;  // Null without device data.
  const Settings& settings;
  const FrameworkMetadata& metadata;
  const HostTrace& trace;
  const OperatorTree& tree;
  const Links& links;
  bool knows_device_times;  // Of operators. It is false if kernels ran that cannot be tied to them.
};

// The id of one of the trace's words. torch_npu has a number of its own for the empty one.
inline int64_t word_in_database(StringId word) {
  return word == StringId::kEmpty ? UINT32_MAX : framework_string(word);
}

}  // namespace npuprof::torch
