// A MindSpore folder, read and joined with its capture.
#pragma once

#include <memory>
#include <vector>

#include "read/framework/input.h"
#include "read/framework/steps.h"
#include "read/mindspore/links.h"
#include "read/mindspore/pipeline_files.h"
#include "read/mindspore/pool.h"
#include "read/mindspore/ranges.h"
#include "read/mindspore/settings.h"

namespace npuprof::mindspore {

struct RecordedShapes {
  struct Call {
    StringId name, input_shapes;
  };
  StringPool strings;
  Column<Call> calls;  // As recorded.
};

struct Recorded {
  const Profile* profile;  // Null without device data.
  Settings settings;
  HostActivity host;
  std::vector<Step> steps;
  Links kernel_links;  // By the rules of the profile's own dialect.
  PoolActivity pool;
  RecordedShapes shapes;
  PipelineData pipeline;
};

// What the folder's own files hold. It needs no capture, so the two are read side by side.
struct Decoded {
  std::unique_ptr<Recorded> recorded = std::make_unique<Recorded>();
  Health of_settings;
  // Two threads read the files, each through one of these.
  std::vector<DataFolder> readers;
};
Decoded decode_folder(const FrameworkFolder& folder);

// Damage goes into the input's health. An InputError means that nothing could be read, or that the
// folder lacks the steps asked for.
std::unique_ptr<const Recorded> join_with_capture(Decoded decoded, const FrameworkInput& input);

}  // namespace npuprof::mindspore
