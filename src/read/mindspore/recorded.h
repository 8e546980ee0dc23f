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

// Damage goes into the input's health. An InputError means that nothing could be read, or that the
// folder lacks the steps asked for.
std::unique_ptr<const Recorded> read_folder(const FrameworkInput& input);

}  // namespace npuprof::mindspore
