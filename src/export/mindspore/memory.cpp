#include "export/mindspore/memory.h"

#include <fmt/core.h>

#include <array>
#include <memory>

#include "export/framework/cann_tables.h"
#include "export/tables/memory.h"

namespace npuprof::mindspore {
namespace {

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
      fill_row(table, row, cells.data());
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
