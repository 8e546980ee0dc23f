#include "read/capture/identity.h"

#include <algorithm>

#include "base/error.h"
#include "base/vendor_hash.h"
#include "read/capture/byte_source.h"
#include "read/capture/capture.h"
#include "read/capture/json_fields.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

RecordedOptions options_of(const RecordingOptions& recorded) {
  // These are bits of the collector's dataTypeConfig.
  constexpr uint64_t kAiCpu = 0x8, kMarks = 0x80, kTaskMemory = 0x1000;
  const uint64_t bits =
      parse_number<uint64_t>(recorded.settings.text("dataTypeConfig")).value_or(0);
  const auto is_on = [&](const char* key) { return recorded.settings.text(key) == "on"; };
  const bool has_counters = recorded.counts_per_task || recorded.samples_counters;
  return {.tasks = recorded.records_task_times,
          .calls = recorded.records_acl_calls,
          .level1 = !recorded.level.empty() && recorded.level != "off" && !recorded.is_level0(),
          .core_counters = has_counters,
          .pipe_counters = has_counters && recorded.cube_counters.group.starts_with("PipeUtil"),
          .l2_cache = is_on("l2CacheTaskProfiling"),
          .device_memory = is_on("hardware_mem"),
          .task_memory = (bits & kTaskMemory) != 0,
          .ai_cpu = (bits & kAiCpu) != 0,
          .marks = (bits & kMarks) != 0 || is_on("msproftx")};
}

// torch_npu and MindSpore name their options alike, but keep them in different places.
void add_framework_options(const JsonFields& info, RecordedOptions& options) {
  const auto says = [&](const std::string& name, std::string_view word) {
    const std::string text = info.text("config/common_config/" + name) +
                             info.text("config/experimental_config/_" + name) +
                             info.text("profiler_parameters/" + name);
    return text.find(word) != std::string::npos;
  };
  options.tasks |= says("activities", "NPU");
  options.calls |= says("activities", "NPU");
  options.level1 |= says("profiler_level", "1") || says("profiler_level", "2");
  options.ai_cpu |= says("profiler_level", "2");
  options.pipe_counters |= says("aic_metrics", "PIPE_UTIL") || says("aic_metrics", "PipeUtil");
  options.core_counters |= options.pipe_counters;
  options.l2_cache |= says("l2_cache", "true");
  options.device_memory |= says("profile_memory", "true");
  options.task_memory |= says("profile_memory", "true");
  options.marks |= says("mstx", "true") || says("msprof_tx", "true");
}

void add_capture_identity(const fs::path& path, Identity& identity) {
  Health ignored;
  const Capture capture = open_capture(path, ignored);
  identity.rank = framework_rank(path / "..");
  if (!identity.rank) identity.rank = capture.machine.rank;
  identity.options = options_of(capture.options);
  identity.chip = capture.chip.name;
  identity.host_name = capture.machine.host_name;
  identity.host_uid = capture.machine.host_uid;
  for (const DeviceFolder& device : capture.devices) identity.devices.push_back(device.id);
  const Session& session = capture.host.session;
  identity.session = {session.start_ns, session.end_ns.value_or(session.start_ns)};
}

// torch_npu gives the end on two clocks, and the start on one of them.
std::optional<Interval> session_in(const JsonFields& info) {
  const auto time = [&](const char* field) {
    constexpr int64_t kLatest = int64_t{1} << 61;
    return info.number<int64_t>(field, 0, kLatest);
  };
  const int64_t end_ns = time("end_info/collectionTimeEnd");
  const int64_t length_ns = time("end_info/MonotonicTimeEnd") - time("start_info/start_monotonic");
  return length_ns < 0 ? std::nullopt : std::optional(Interval{end_ns - length_ns, end_ns});
}

std::vector<Group> groups_in(const JsonFields& metadata) {
  constexpr uint64_t kMaxRank = 1 << 24;
  std::vector<Group> all;
  simdjson::dom::object groups;
  if (metadata.root()["parallel_group_info"].get(groups) != simdjson::SUCCESS) return all;
  for (const auto group : groups) {
    simdjson::dom::array ranks;
    std::string_view name;
    if (group.value["global_ranks"].get(ranks) != simdjson::SUCCESS) continue;
    if (group.value["group_name"].get(name) != simdjson::SUCCESS) name = group.key;
    all.push_back({std::to_string(vendor_hash(group.key)), std::string(name), {}});
    for (const simdjson::dom::element member : ranks) {
      if (uint64_t rank = 0; member.get(rank) == simdjson::SUCCESS && rank < kMaxRank)
        all.back().ranks.push_back(static_cast<uint32_t>(rank));
    }
  }
  return all;
}

}  // namespace

void add_framework_identity(const fs::path& folder, Identity& identity) {
  const auto read = [](const fs::path& file, auto use) {
    try {
      if (std::error_code error; fs::exists(file, error)) use(JsonFields(read_small_file(file)));
    } catch (const InputError&) {
      // Nothing is known from it.
    }
  };
  if (const auto rank = framework_rank(folder)) identity.rank = rank;
  read(framework_info_file(folder), [&](const JsonFields& info) {
    add_framework_options(info, identity.options);
    if (!identity.session) identity.session = session_in(info);
  });
  read(folder / "profiler_metadata.json", [&](const JsonFields& metadata) {
    identity.options.expandable_segments =
        metadata.text("ENV_VARIABLES/PYTORCH_NPU_ALLOC_CONF").find("expandable_segments:True") !=
        std::string::npos;
    identity.groups = groups_in(metadata);
    identity.world_size =
        std::max(identity.world_size, metadata.count("distributed_args/world_size"));
    // The job has at least the ranks that any of its groups names.
    for (const Group& group : identity.groups) {
      for (const uint32_t rank : group.ranks)
        identity.world_size = std::max(identity.world_size, rank + 1);
    }
  });
}

Identity identify(const Found& found) {
  Identity identity;
  const fs::path& capture = found.framework ? found.framework->capture : found.path;
  try {
    if (!capture.empty()) add_capture_identity(capture, identity);
  } catch (const InputError&) {
    if (!found.framework || !found.framework->rank) throw;
  }
  if (!found.framework) return identity;
  add_framework_identity(found.path, identity);
  if (found.framework->rank) identity.rank = found.framework->rank;
  return identity;
}

}  // namespace npuprof::inline read
