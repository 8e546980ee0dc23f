// A torch_npu folder, read and joined with its capture.
#pragma once

#include <memory>
#include <optional>

#include "base/progress.h"
#include "read/framework/info.h"
#include "read/framework/input.h"
#include "read/torch/host_trace.h"
#include "read/torch/links.h"
#include "read/torch/operator_tree.h"
#include "read/torch/settings.h"

namespace npuprof::torch {

// One line of a call stack. Its text is one of the trace's words.
struct Frame {
  StringId stack, text;
  uint32_t depth;
};

// It stays in one place, since the tree refers to the trace.
struct Recorded {
  const Profile* profile;  // Null without device data.
  Settings settings;
  FrameworkMetadata metadata;
  HostTrace trace;
  std::optional<OperatorTree> tree = {};
  Links links = {};
  Column<Frame> frames = {};  // Of each distinct call stack.
  // It is false if kernels ran that cannot be tied to operators.
  bool knows_device_times = true;
};

// What the folder's own files hold. It needs no capture, so the two are read side by side.
struct Decoded {
  std::unique_ptr<Recorded> recorded = std::make_unique<Recorded>();
  Health health;
};
Decoded decode_folder(const FrameworkFolder& folder, Progress& progress);

// Damage goes into the input's health. An InputError means that nothing could be read, or that the
// folder lacks the steps asked for.
std::unique_ptr<const Recorded> join_with_capture(Decoded decoded, const FrameworkInput& input);

}  // namespace npuprof::torch
