#include "read/torch/recorded.h"

#include "base/error.h"
#include "base/say.h"
#include "base/split.h"
#include "read/torch/allocations.h"
#include "read/torch/decode.h"
#include "read/torch/selection.h"

namespace npuprof::torch {
namespace {

void join(Recorded& recorded) {
  recorded.links = link(recorded.trace, recorded.tree.emplace(recorded.trace), recorded.profile);
}

// A device time of 0 must mean that the operator launched nothing.
void check_links(Recorded& recorded, Health& health) {
  if (recorded.trace.operators.empty()) return;
  const auto lose = [&](const char* path, const Phrase& cause) {
    health.add_loss(path, cause, say("the device times of operators are N/A"));
    recorded.knows_device_times = false;
  };
  const bool wants_kernels =
      recorded.settings.records_npu && recorded.settings.level != Level::kNone;
  if (recorded.links.lacks_queue_marks) {
    lose("FRAMEWORK/torch.op_mark",
         say("has no records, though the kernels were launched by a thread without operators, such "
             "as that of torch_npu's task queue"));
  } else if (wants_kernels && recorded.settings.missed_runtime) {
    lose("PROF_*",
         say("has no launches, as the runtime did not report to npuprof's collector, which needs "
             "`npuprof record --collector npuprof`"));
  } else if (wants_kernels && recorded.profile == nullptr) {
    recorded.knows_device_times = false;  // The loss of the capture has its own message.
  } else if (wants_kernels && !recorded.links.has_launches &&
             !recorded.profile->tasks.device.empty()) {
    lose("PROF_*/host", say("has no launch of any of the device's tasks"));
  }
}

Column<Frame> split_stacks(HostTrace& trace) {
  constexpr std::string_view kSeparator = ";\r\n";
  std::set<StringId> stacks;
  for (const OperatorKind& kind : trace.kinds) {
    if (kind.stack != kAbsent && kind.stack != StringId::kEmpty) stacks.insert(kind.stack);
  }
  Column<Frame> frames;
  for (const StringId stack : stacks) {
    std::string_view rest = trace.long_texts.view(stack);
    for (uint32_t depth = 0;; ++depth) {
      const size_t end = rest.find(kSeparator);
      frames.push_back({stack, trace.words.intern(rest.substr(0, end)), depth});
      if (end == std::string_view::npos) break;
      rest.remove_prefix(end + kSeparator.size());
    }
  }
  return frames;
}

}  // namespace

Decoded decode_folder(const FrameworkFolder& folder, Progress& progress) {
  Decoded decoded;
  Recorded& recorded = *decoded.recorded;
  recorded.settings = read_settings(folder, decoded.health);
  recorded.metadata = read_framework_metadata(folder.path, decoded.health);
  recorded.trace = decode_host_trace(folder.path, recorded.settings, decoded.health, progress);
  return decoded;
}

std::unique_ptr<const Recorded> join_with_capture(Decoded decoded, const FrameworkInput& input) {
  std::unique_ptr<Recorded> recorded = std::move(decoded.recorded);
  recorded->profile = input.profile;
  input.health.add(decoded.health);
  HostTrace& trace = recorded->trace;
  if (input.profile == nullptr && !trace.has_events() && trace.memory.empty() &&
      trace.collections.empty()) {
    throw InputError(say("{}: has neither a readable PROF folder nor any sound record in FRAMEWORK",
                         input.folder.path.string()));
  }
  if (recorded->settings.records_npu && input.folder.capture.empty()) {
    input.health.add_loss("PROF_*", say("is missing, though the NPU was profiled"),
                          say("all of the device's data is lost"));
  }
  join(*recorded);
  check_links(*recorded, input.health);
  if (!input.steps.empty()) {
    keep_steps(input, recorded->links, trace);
    join(*recorded);
  } else if (input.window) {
    keep_window(*input.window, recorded->links, trace);
    join(*recorded);
  }
  recorded->frames = split_stacks(trace);
  for (const Text name : kComponentNames) trace.words.intern(name.view());
  return recorded;
}

}  // namespace npuprof::torch
