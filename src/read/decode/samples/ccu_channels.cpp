#include "model/offload_rows.h"
#include "read/decode/samples/sampling.h"

namespace npuprof::inline read {

void decode_ccu_channels(SourceReader& reader, Sampling& sampling) {
  auto& rows = sampling.samples.add<CcuChannelSample>().rows;
  rows.reserve(reader.most_records<CcuChannelRecord>() * CcuChannelRecord::kChannels);
  const double tick_ns = sampling.folder.clock.duration_ns(1);
  reader.for_each<CcuChannelRecord>([&](const CcuChannelRecord& record) {
    bool is_sound = true;
    for (size_t number = 0; number < CcuChannelRecord::kChannels; ++number) {
      const auto channel =
          load<CcuChannelRecord::Channel>(&record.bytes[CcuChannelRecord::offset_of(number)]);
      if (channel.ticks == 0) continue;
      const auto time = sampling.clock.of_ticks(channel.ticks);
      is_sound &= time.has_value();
      if (!time) continue;
      rows.push_back({time->ns, tick_ns, channel.least_delay, channel.most_delay,
                      channel.mean_delay, static_cast<uint8_t>(number)});
    }
    return is_sound;
  });
  sort_by_time(rows);
}

}  // namespace npuprof::inline read
