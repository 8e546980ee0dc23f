#include "base/distinct.h"
#include "base/recent.h"
#include "base/sort.h"
#include "read/decode/host_data.h"
#include "read/decode/in_parts.h"

namespace npuprof::inline read {
namespace {

using TrackRecord = CompactRecord<TaskTrack>;

struct TrackNotes {
  Distinct<LaunchShape> shapes;
  std::vector<std::pair<uint16_t, Flip>> flips;  // With their devices.
  decltype(OffloadData::dpu_kernels) dpu_kernels;
};

template <class Launches>
TrackNotes decode_launches(SourceReader& reader, bool has_wide_ids, Launches& launches) {
  TrackNotes notes;
  Recent<std::tuple<uint64_t, uint64_t, uint64_t>, Row> recent;
  reader.for_each<TrackRecord>([&](const TrackRecord& record) {
    if (!reader.is_plausible(record.ticks)) return false;
    const TaskTrack track = record.payload;
    if (track.type == TaskTrack::kFlipType) {
      notes.flips.push_back(
          {uint16_t{track.device}, {record.ticks, track.stream, track.task, track.flip_number}});
      return true;
    }
    if (track.device >> 12 == kDpuDeviceKind) {
      notes.dpu_kernels[{uint16_t{track.device}, join_id({track.task, track.flip_number})}] =
          track.kernel_name;
    }
    // Maintenance tasks never reach the device's log.
    if (track.type == TaskTrack::kMaintenanceType || track.device >> 12 != 0) return true;
    if (!reader.wants(record.ticks)) return true;
    const bool has_name = record.payload_bytes >= TaskTrack::kBytesWithKernelName;
    const bool has_blocks = record.payload_bytes == TaskTrack::kBytesWithBlocks;
    const auto add_shape = [&] {
      return notes.shapes.add(
          {track.type, has_name ? track.kernel_name : 0, has_blocks,
           has_blocks ? track.blocks : uint16_t{0},
           static_cast<uint8_t>(has_blocks ? track.launch_flags & 7 : 0),
           has_blocks && has_wide_ids
               ? load<SimtDimensions>(&record.space[offsetof(TaskTrack, blocks)])
               : SimtDimensions{}});
    };
    const uint64_t form =
        uint64_t{record.payload_bytes} << 32 | uint64_t{track.blocks} << 16 | track.launch_flags;
    const Row shape = has_wide_ids ? add_shape()
                                   : recent.get({track.type, track.kernel_name, form},
                                                track.kernel_name + track.type + form, add_shape);
    launches.push_back({record.ticks, record.thread, shape, track.device, track.stream, track.task,
                        track.flip_number});
    return true;
  });
  return notes;
}

void decode_tracks(SourceReader& reader, bool has_wide_ids, HostData& host) {
  auto parts =
      decode_in_parts<TrackRecord>(reader, host.launches, [&](SourceReader& part, auto& launches) {
        return decode_launches(part, has_wide_ids, launches);
      });
  host.launch_shapes = number_across_parts(parts, &TrackNotes::shapes, &RawLaunch::shape);
  for (const auto& part : parts) {
    for (const auto& [device, flip] : part.rest.flips) host.flips[device].push_back(flip);
    for (const auto& [task, name] : part.rest.dpu_kernels) host.offload.dpu_kernels[task] = name;
  }
  sort_by_ticks(host.launches);
  for (auto& [device, flips] : host.flips) sort_by_ticks(flips);
}

}  // namespace

void decode_task_tracks(SourceReader& reader, HostData& host) {
  decode_tracks(reader, false, host);
}

void decode_wide_task_tracks(SourceReader& reader, HostData& host) {
  decode_tracks(reader, true, host);
}

void decode_stream_spec(SourceReader& reader, HostData& host) {
  reader.for_each<CompactRecord<StreamSpec>>([&](const auto& record) {
    if (!host.has_expanded_streams) host.has_expanded_streams = record.payload.is_expanded == 1;
    return true;
  });
}

void decode_copies(SourceReader& reader, HostData& host) {
  reader.for_each<CompactRecord<CopyInfo>>([&](const auto& record) {
    if (reader.wants(record.ticks))
      host.copies.push_back({record.ticks, record.thread, record.payload});
    return true;
  });
}

}  // namespace npuprof::inline read
