#include "read/capture/identity.h"

#include <algorithm>

#include "base/error.h"
#include "read/capture/byte_source.h"
#include "read/capture/capture.h"
#include "read/capture/json_fields.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

void add_capture_identity(const fs::path& path, Identity& identity) {
  Health ignored;
  const Capture capture = open_capture(path, ignored);
  identity.rank = framework_rank(path / "..");
  if (!identity.rank) identity.rank = capture.machine.rank;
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

// The job has at least the ranks that any of its groups names.
uint32_t world_size_in(const JsonFields& metadata) {
  uint64_t size = metadata.count("distributed_args/world_size");
  simdjson::dom::object groups;
  if (metadata.root()["parallel_group_info"].get(groups) != simdjson::SUCCESS) return size;
  for (const auto group : groups) {
    simdjson::dom::array ranks;
    if (group.value["global_ranks"].get(ranks) != simdjson::SUCCESS) continue;
    for (const simdjson::dom::element member : ranks) {
      if (uint64_t rank = 0; member.get(rank) == simdjson::SUCCESS && rank < UINT32_MAX) {
        size = std::max(size, rank + 1);
      }
    }
  }
  return size;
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
  if (!identity.session) {
    read(framework_info_file(folder),
         [&](const JsonFields& info) { identity.session = session_in(info); });
  }
  read(folder / "profiler_metadata.json", [&](const JsonFields& metadata) {
    identity.world_size = std::max(identity.world_size, world_size_in(metadata));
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
