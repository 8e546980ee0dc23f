#include "read/link/offload.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/sort.h"
#include "layout/names.h"

namespace npuprof::inline read {
namespace {

// The database has a row's arguments as one JSON text.
template <class Described>
StringId intern_arguments(const Described& row, StringPool& strings) {
  fmt::memory_buffer json;
  const auto out = std::back_inserter(json);
  const Arguments arguments = arguments_of(row, strings, ArgumentsFor::kDatabase);
  for (const auto& [name, value] : arguments.all()) {
    fmt::format_to(out, "{}\"{}\":", json.size() == 0 ? '{' : ',', name.view());
    if (value.kind() == Cell::Kind::kInteger) fmt::format_to(out, "{}", value.integer());
    if (value.kind() == Cell::Kind::kReal) fmt::format_to(out, "{}", value.real().value);
    if (value.kind() != Cell::Kind::kText) continue;
    json.push_back('"');
    for (const char letter : value.text().view()) {
      if (letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ') {
        fmt::format_to(out, "\\u{:04x}", static_cast<int>(letter));
      } else {
        json.push_back(letter);
      }
    }
    json.push_back('"');
  }
  json.push_back('}');
  return strings.intern({json.data(), json.size()});
}

// The longest mean delay that each channel has had so far.
class ChannelDelays {
 public:
  explicit ChannelDelays(const Device& device) {
    for (const auto* series : device.samples.all<CcuChannelSample>()) {
      for (const CcuChannelSample& row : series->rows) {
        peaks_[row.channel].push_back({row.time_ns, row.mean_delay});
      }
    }
    for (std::vector<LevelChange>& peaks : peaks_) {
      std::stable_sort(peaks.begin(), peaks.end(), kByTime);
      for (size_t next = 1; next < peaks.size(); ++next) {
        peaks[next].value = std::max(peaks[next].value, peaks[next - 1].value);
      }
    }
  }

  std::optional<CcuInstruction::SlowestChannel> slowest(CcuPeers peers, int64_t before_ns) const {
    CcuInstruction::SlowestChannel worst{};
    const std::array channels = peers.channels;
    for (const uint16_t channel : channels) {
      if (channel >= peaks_.size()) continue;
      const std::vector<LevelChange>& peaks = peaks_[channel];
      const auto later =
          std::lower_bound(peaks.begin(), peaks.end(), LevelChange{before_ns, 0}, kByTime);
      if (later != peaks.begin() && std::prev(later)->value > worst.delay_ticks) {
        worst = {std::prev(later)->value, channel};
      }
    }
    return worst.delay_ticks == 0 ? std::nullopt : std::optional(worst);
  }

 private:
  std::array<std::vector<LevelChange>, CcuChannelRecord::kChannels> peaks_;
};

class CcuLinker {
 public:
  CcuLinker(const OffloadData& host, const DeviceRuns& runs, const Device& device, Profile& profile)
      : host_(host),
        runs_(runs),
        finder_(runs.runs),
        delays_(device),
        first_task_(device.first_task),
        profile_(profile) {}

  CcuInstruction link(const CcuInstructionRecord& record) {
    const bool is_wait = record.wait_ticks != 0;
    const uint64_t ticks = is_wait ? record.wait_ticks : record.loop_ticks;
    const TaskIds ids = split_id(record.task);
    const Row run = finder_.find(ids, kNoContext, ticks, true);
    CcuInstruction row{
        .time_ns = runs_.clock.to_ns(ticks),
        .global_id = run == kNoRow ? kNoRow : profile_.tasks.global_id[first_task_ + run],
        .name = profile_.strings.intern(is_wait ? "Wait" : "LoopGroup"),
        .task = record.task,
        .stream = runs_.shown(ids).stream,
        .loop_instruction = record.loop_instruction,
        .wait_instruction = record.wait_instruction,
        .is_wait = is_wait};
    if (record.loop_ticks != 0) {
      row.loop_start_ns = runs_.clock.to_ns(record.loop_ticks);
      row.duration_ns = row.loop_ns = ns_of(record.loop_end_ticks - record.loop_ticks);
    }
    if (is_wait) {
      describe_wait(record.wait_steps, row);
    } else {
      describe_loop(row);
    }
    row.arguments = intern_arguments(row, profile_.strings);
    return row;
  }

 private:
  int64_t ns_of(uint64_t ticks) const { return std::llround(runs_.clock.duration_ns(ticks)); }

  void describe_wait(std::array<uint16_t, kCcuPeers> steps, CcuInstruction& row) const {
    std::transform(steps.rbegin(), steps.rend(), row.wait_ns.begin(), [&](uint16_t count) {
      return static_cast<uint32_t>(ns_of(count * CcuInstructionRecord::kTicksPerStep));
    });
    row.last_peer =
        static_cast<uint8_t>(steps.end() - 1 - std::max_element(steps.begin(), steps.end()));
    row.duration_ns = row.wait_ns[row.last_peer];
    const auto found = host_.ccu_waits.find({row.task, row.wait_instruction});
    if (found == host_.ccu_waits.end()) return;
    const CcuWaitInfo& info = found->second;
    row.die = uint8_t{info.of.die};
    row.mask = info.mask;
    row.slowest = delays_.slowest(info.peers, row.time_ns + row.duration_ns);
  }

  void describe_loop(CcuInstruction& row) {
    const auto found = host_.ccu_loops.find({row.task, row.loop_instruction});
    if (found == host_.ccu_loops.end()) return;
    const CcuLoopInfo& info = found->second;
    row.die = uint8_t{info.of.die};
    row.bytes = info.bytes;
    if (info.of.reduction == CcuLoopInfo::kNoReduction) return;
    static const NumberNames reductions("SUM, PROD, MAX, MIN");
    const auto name = [&](const NumberNames& names, uint8_t number) {
      return profile_.strings.intern(names.name_or_number(number));
    };
    row.reduction = CcuInstruction::Reduction{
        name(reductions, info.of.reduction), name(collective_data_type_names(), info.of.input_type),
        name(collective_data_type_names(), info.of.output_type)};
  }

  const OffloadData& host_;
  const DeviceRuns& runs_;
  RunFinder finder_;
  ChannelDelays delays_;
  Row first_task_;
  Profile& profile_;
};

DpuTask::Transfer describe_transfer(const DpuTransferInfo& info, const HostData& host,
                                    StringPool& strings) {
  const auto name = [&](const NumberNames& names, uint8_t number) {
    return strings.intern(names.name_or_number(number));
  };
  const uint64_t hash = info.group;
  const double estimated_us = info.estimated_us;
  return {info.bytes,
          std::abs(estimated_us) < 1e15 ? estimated_us : 0,
          name(reduction_names(), info.reduction),
          strings.intern(fmt::format("{}({})", host.names.name_or(hash, "N/A"), hash)),
          strings.intern(std::to_string(info.notify_id)),
          name(transport_names(), info.transport),
          name(collective_data_type_names(), info.data_type),
          name(link_names(), info.link),
          name(rdma_role_names(), info.rdma_role),
          info.ai_cpu_task,
          info.ranks,
          info.local_rank,
          info.remote_rank,
          info.npu,
          info.plane};
}

}  // namespace

void attach_ccu_instructions(const OffloadData& host, const DeviceRuns& runs,
                             const DeviceData& data, Profile& profile, Device& device) {
  const size_t count = data.ccu_instructions[0].size() + data.ccu_instructions[1].size();
  if (count == 0) return;
  CcuLinker linker(host, runs, device, profile);
  Column<CcuInstruction>& rows = device.samples.add<CcuInstruction>().rows;
  rows.reserve(count);
  for (const Column<CcuInstructionRecord>& of_die : data.ccu_instructions) {
    for (const CcuInstructionRecord& record : of_die) rows.push_back(linker.link(record));
  }
  sort_nearly_sorted(rows, kByTime);
}

Column<DpuTask> describe_dpu_tasks(const Clock& clock, const HostData& host, Names& names) {
  const OffloadData& offload = host.offload;
  Column<DpuTask> tasks;
  const auto add = [&](const auto& record, StringId name) -> DpuTask& {
    constexpr uint16_t kDeviceMask = 0xFFF;
    return tasks.emplace_back(
        DpuTask{.time_ns = clock.to_ns(record.info.start_ticks),
                .end_ns = clock.to_ns(record.end_ticks),
                .name = name,
                .thread = record.thread,
                .task = record.info.task,
                .device = static_cast<uint16_t>(record.info.device & kDeviceMask),
                .stream = record.info.stream});
  };
  for (const auto& record : offload.dpu_tasks) {
    const auto kernel =
        offload.dpu_kernels.find({uint16_t{record.info.device}, uint32_t{record.info.task}});
    add(record, kernel == offload.dpu_kernels.end() ? StringId::kNotAvailable
                                                    : names.of_item(kernel->second));
  }
  for (const auto& record : offload.dpu_transfers) {
    add(record, names.of_item(record.info.name)).transfer =
        describe_transfer(record.info, host, names.strings());
  }
  sort_nearly_sorted(tasks, kByTime);
  return tasks;
}

void attach_dpu_tasks(Column<DpuTask> tasks, Row& next_global_id, Profile& profile) {
  if (tasks.empty()) return;
  for (DpuTask& task : tasks) {
    task.global_id = next_global_id++;
    task.arguments = intern_arguments(task, profile.strings);
  }
  profile.host_samples.add<DpuTask>().rows = std::move(tasks);
}

}  // namespace npuprof::inline read
