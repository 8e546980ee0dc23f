#include "mindspore/memory.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <array>
#include <memory>

#include "base/sort.h"
#include "base/strings.h"
#include "format/mindspore_records.h"
#include "framework/cann_tables.h"
#include "mindspore/settings.h"
#include "tables/memory.h"

namespace npuprof::mindspore {
namespace {

constexpr uint64_t kMostBytes = uint64_t{1} << 50;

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
    if (record.wall_ns >= kLatestNs || (record.used_bytes | record.reserved_bytes |
                                        (is_release ? 0 : record.bytes)) > kMostBytes) {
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
      {kMemoryFile, "allocations and releases", MemoryRecord::kType, sizeof(MemoryRecord)}, add);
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

// In memory_record alone, MindSpore takes a megabyte as 1,000 kilobytes of 1,024 bytes.
Real in_record_units(double bytes) { return in_kilobytes(bytes / 1000); }

class MemoryRecords {
 public:
  MemoryRecords(const PoolActivity& pool, const Profile* profile, uint32_t rank)
      : pool_(pool), own_device_(label(rank)) {
    if (profile != nullptr) {
      for (const MemoryEvent& event : profile->memory.events) {
        engine_.push_back({{event.time_ns + profile->session.script_shift_ns, event.allocated_bytes,
                            event.reserved_bytes},
                           label(event.device_id)});
      }
      read_process_samples(npu_mem_table(*profile));
    }
    merge();
  }

  size_t size() const { return 2 * moments_.size() + process_.size(); }

  void fill(size_t row, RowBuilder out) const {
    const auto add = [&](Text component, Cell time, const PoolSample& sample, Text device) {
      out.add(component, time, in_record_units(sample.state.allocated_bytes),
              in_record_units(sample.state.reserved_bytes), in_record_units(sample.active_bytes),
              device);
    };
    if (row >= 2 * moments_.size()) {
      const PoolState& state = process_[row - 2 * moments_.size()];
      return add("APP", Duration{state.time_ns}, {state, 0}, own_device_);
    }
    const Moment& moment = moments_[row / 2];
    const PoolSample own =
        moment.pool_rows == 0 ? PoolSample{} : pool_.samples[moment.pool_rows - 1];
    const EngineSample engine =
        moment.engine_rows == 0 ? EngineSample{} : engine_[moment.engine_rows - 1];
    const int64_t time_ns = moment.is_of_engine ? engine.state.time_ns : own.state.time_ns;
    if (row % 2 == 1) {
      const auto sum = [&](int64_t PoolState::*total) {
        return in_record_units(static_cast<double>(own.state.*total) + engine.state.*total);
      };
      out.add(Text("MindSpore+GE"), Duration{time_ns}, sum(&PoolState::allocated_bytes),
              sum(&PoolState::reserved_bytes), in_record_units(own.active_bytes), own_device_);
    } else if (moment.is_of_engine) {
      add("GE", Instant{time_ns}, {engine.state, 0}, engine.device);
    } else {
      add("MindSpore", Duration{time_ns}, own, own_device_);
    }
  }

 private:
  struct EngineSample {
    PoolState state;
    Text device;
  };
  // How many samples of each series there are up to here.
  struct Moment {
    Row pool_rows, engine_rows;
    bool is_of_engine;
  };

  Text label(uint32_t device) { return labels_[labels_.intern(fmt::format("NPU:{}", device))]; }

  // By way of msprof's table, which decides what is listed and how it is rounded.
  void read_process_samples(const Table& table) {
    const size_t scope = find_column(table, "event");
    const size_t kilobytes = find_column(table, "memory(KB)");
    const size_t time = find_column(table, "timestamp(us)");
    std::vector<Cell> cells(table.columns.size());
    for (size_t row = 0; row < table.rows; ++row) {
      table.fill(row, RowBuilder(cells.data()));
      if (cells[scope].text().view() != "APP") continue;
      const double bytes = std::clamp(cells[kilobytes].number() * 1024, 0.0, 0x1p62);
      process_.push_back({cells[time].integer(), 0, static_cast<int64_t>(bytes)});
    }
  }

  void merge() {
    const Column<PoolSample>& samples = pool_.samples;
    moments_.reserve(samples.size() + engine_.size());
    for (Row own = 0, engine = 0; own < samples.size() || engine < engine_.size();) {
      const bool is_of_engine =
          own == samples.size() ||
          (engine < engine_.size() && engine_[engine].state.time_ns <= samples[own].state.time_ns);
      ++(is_of_engine ? engine : own);
      moments_.push_back({own, engine, is_of_engine});
    }
  }

  const PoolActivity& pool_;
  StringPool labels_;
  Text own_device_;
  Column<EngineSample> engine_;
  Column<PoolState> process_;
  Column<Moment> moments_;
};

}  // namespace

PoolActivity read_pool_activity(DataFolder& files, uint32_t rank) {
  PoolActivity pool;
  pool.blocks = pair_events(read_events(files, pool.strings));
  files.read_lines(fmt::format(kPoolFile, rank), "samples of the memory pool",
                   [&](std::string_view line) { return add_sample(line, pool.samples); });
  sort_nearly_sorted(pool.samples,
                     [](auto& a, auto& b) { return a.state.time_ns < b.state.time_ns; });
  return pool;
}

Table operator_memory_table(const PoolActivity& pool) {
  const auto fill = [&pool](size_t row, RowBuilder out) {
    const Block& block = pool.blocks[row];
    const bool is_released = block.release.time_ns != Block::kNever;
    const auto if_released = [&](Cell value) { return is_released ? value : Cell(); };
    out.add(pool.strings[block.owner], in_kilobytes(block.bytes),
            Duration{block.allocation.time_ns}, if_released(Duration{block.release.time_ns}),
            Cell(), if_released(Duration{block.release.time_ns - block.allocation.time_ns}),
            Cell());
    const Real allocated = in_megabytes(block.allocation.allocated_bytes);
    out.add(allocated, in_megabytes(block.allocation.reserved_bytes), allocated);
    const Cell left = if_released(in_megabytes(block.release.allocated_bytes));
    out.add(left, if_released(in_megabytes(block.release.reserved_bytes)), left,
            block.stream_pointer, pool.strings[block.device]);
  };
  return {"operator_memory",
          columns_named({"Name", "Size(KB)", "Allocation Time(us)", "Release Time(us)",
                         "Active Release Time(us)", "Duration(us)", "Active Duration(us)",
                         "Allocation Total Allocated(MB)", "Allocation Total Reserved(MB)",
                         "Allocation Total Active(MB)", "Release Total Allocated(MB)",
                         "Release Total Reserved(MB)", "Release Total Active(MB)", "Stream Ptr",
                         "Device Type"}),
          pool.blocks.size(), fill};
}

Table memory_record_table(const PoolActivity& pool, const Profile* profile, uint32_t rank) {
  const auto records = std::make_shared<MemoryRecords>(pool, profile, rank);
  return {"memory_record",
          columns_named({"Component", "Timestamp(us)", "Total Allocated(MB)", "Total Reserved(MB)",
                         "Total Active(MB)", "Device Type"}),
          records->size(), std::bind_front(&MemoryRecords::fill, records)};
}

}  // namespace npuprof::mindspore
