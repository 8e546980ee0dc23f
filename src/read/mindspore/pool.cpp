#include "read/mindspore/pool.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <array>

#include "base/say.h"
#include "base/sort.h"
#include "base/strings.h"
#include "layout/mindspore_records.h"
#include "read/mindspore/settings.h"

namespace npuprof::mindspore {
namespace {

constexpr uint64_t kMaxBytes = uint64_t{1} << 50;

struct Event {
  static constexpr int64_t kRelease = -1;
  PoolState state;
  uint64_t address, stream_pointer;
  int64_t bytes;
  StringId owner, device;
};

Column<Event> read_events(DataFolder& files, StringPool& strings) {
  Column<Event> events;
  events.reserve(files.size_of(kMemoryFile) / sizeof(MemoryRecord));
  std::pair<int32_t, StringId> label{0, strings.intern("NPU:0")};
  const auto add = [&](const Record& bytes) {
    const auto record = bytes.fixed<MemoryRecord>();
    const bool is_release = record.bytes == MemoryRecord::kRelease;
    if (record.wall_ns >= kLatestNs ||
        (record.used_bytes | record.reserved_bytes | (is_release ? 0 : record.bytes)) > kMaxBytes) {
      return false;
    }
    if (const int32_t device = record.device; device != label.first) {
      label = {device, strings.intern(fmt::format("NPU:{}", device))};
    }
    events.push_back(
        {{static_cast<int64_t>(record.wall_ns), static_cast<int64_t>(record.used_bytes),
          static_cast<int64_t>(record.reserved_bytes)},
         record.address,
         record.stream_pointer,
         is_release ? Event::kRelease : static_cast<int64_t>(record.bytes),
         strings.intern(bytes.text(MemoryRecord::kOwner)),
         label.second});
    return true;
  };
  files.read_records(
      {kMemoryFile, to_say("allocations and releases"), MemoryRecord::kType, sizeof(MemoryRecord)},
      add);
  sort_nearly_sorted(events, [](auto& a, auto& b) { return a.state.time_ns < b.state.time_ns; });
  return events;
}

// A block that is cut into pieces is reported again, without a release; its first piece replaces
// it.
Column<Block> pair_events(const Column<Event>& events) {
  Column<Block> blocks;
  blocks.reserve(events.size());
  absl::flat_hash_map<uint64_t, size_t> live;
  for (const Event& event : events) {
    const auto found = live.find(event.address);
    if (event.bytes == Event::kRelease) {
      if (found == live.end()) continue;  // It was allocated before the recording.
      blocks[found->second].release = event.state;
      live.erase(found);
      continue;
    }
    if (found != live.end()) blocks[found->second].bytes = Event::kRelease;
    live[event.address] = blocks.size();
    blocks.push_back({event.state,
                      {Block::kNever},
                      event.bytes,
                      event.stream_pointer,
                      event.owner,
                      event.device});
  }
  std::erase_if(blocks, [](const Block& block) { return block.bytes == Event::kRelease; });
  return blocks;
}

// TIME_NS,ALLOCATED,RESERVED,ACTIVE
bool add_sample(std::string_view line, Column<PoolSample>& samples) {
  if (line.starts_with("Timestamp")) return true;
  std::array<int64_t, 4> numbers{};
  for (int64_t& number : numbers) {
    number = parse_number<int64_t>(take_until(line, ',')).value_or(-1);
    if (number < 0 || number >= kLatestNs) return false;
  }
  samples.push_back({{numbers[0], numbers[1], numbers[2]}, numbers[3]});
  return true;
}

}  // namespace

PoolActivity read_pool_activity(DataFolder& files, uint32_t rank) {
  PoolActivity pool;
  pool.blocks = pair_events(read_events(files, pool.strings));
  files.read_lines(fmt::format(kPoolFile, rank), to_say("samples of the memory pool"),
                   [&](std::string_view line) { return add_sample(line, pool.samples); });
  sort_nearly_sorted(pool.samples,
                     [](auto& a, auto& b) { return a.state.time_ns < b.state.time_ns; });
  return pool;
}

}  // namespace npuprof::mindspore
