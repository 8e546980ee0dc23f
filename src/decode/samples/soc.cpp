// What the scheduler samples across the chip, and the media engines.
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "base/split.h"
#include "base/strings.h"
#include "decode/samples/sampling.h"
#include "decode/samples/words.h"
#include "format/sample_records.h"
#include "model/sample_rows.h"

namespace npuprof {
namespace {

// Rows arrive with the rest of their nanosecond in `interval_ns`. Each die's first has no rate.
void measure_intervals(Column<DieLinkSample>& rows) {
  std::map<StringId, FineTime> last;
  size_t kept = 0;
  for (DieLinkSample row : rows) {
    const FineTime time{row.time_ns, row.interval_ns};
    const FineTime before = std::exchange(last.try_emplace(row.die, time).first->second, time);
    row.interval_ns = static_cast<double>(time.ns - before.ns) + (time.rest - before.rest);
    if (row.interval_ns >= 1) rows[kept++] = row;
  }
  rows.resize(kept);
}

// From a list such as "HA:0x00,0x81;SMMU:0x2,0x8a".
std::vector<std::string> translation_events(const Settings& settings) {
  constexpr std::string_view kUnit = "smmu:";
  std::vector<std::string> events;
  const std::string units = absl::AsciiStrToLower(settings.text("npuEvents"));
  for (const std::string_view unit : split(units, ';')) {
    if (!trim(unit).starts_with(kUnit)) continue;
    for (const auto event : split(trim(unit).substr(kUnit.size()), ',')) {
      events.emplace_back(trim(event));
    }
  }
  events.resize(SocCounterRecord().counts.size());
  return events;
}

}  // namespace

void decode_soc_profile(SourceReader& reader, Sampling& sampling) {
  constexpr uint16_t kMostDies = 8;
  auto& dies = sampling.samples.add<DieLinkSample>();
  auto& accelerators = sampling.samples.add<AcceleratorSample>().rows;
  auto& links = sampling.samples.add<ChipLinkSample>().rows;
  auto& levels = sampling.samples.add<SocLevelSample>().rows;
  const size_t most = reader.most_records<SocRecord>();
  // Pages that stay untouched cost nothing.
  dies.rows.reserve(most);
  accelerators.reserve(most);
  links.reserve(most);
  levels.reserve(most);
  std::array<std::optional<StringId>, kMostDies> die_names;
  reader.for_each<SocRecord>([&](const SocRecord& record) {
    if (record.function < SocRecord::kDieLink || record.function > SocRecord::kLevels) {
      reader.skip_type(record.function);
      return true;
    }
    const auto time = sampling.clock.of_ticks(record.ticks);
    if (!time) return false;
    const auto low = [&](size_t index) { return static_cast<uint32_t>(record.values[index]); };
    if (record.function == SocRecord::kDieLink) {
      if (record.unit >= kMostDies) return false;
      auto& name = die_names[record.unit];
      if (!name) name = dies.add_word(fmt::format("die {}", record.unit));
      dies.rows.push_back(
          {time->ns, time->rest, std::bit_cast<std::array<uint32_t, 8>>(record.values), *name});
    } else if (record.function == SocRecord::kAccelerator) {
      accelerators.push_back({time->ns, {low(1), low(0), low(3), low(2)}, record.unit});
    } else if (record.function == SocRecord::kLevels) {
      levels.push_back(
          {time->ns, static_cast<uint8_t>(low(0) & 7U), static_cast<uint8_t>(low(0) >> 3)});
    } else if (record.link == SocRecord::kPaLink || record.link == SocRecord::kPcieLink) {
      if (std::max(record.values[0], record.values[1]) > INT64_MAX) return true;  // No reading.
      links.push_back({time->ns,
                       {record.values[0], record.values[1]},
                       static_cast<uint8_t>(record.unit & 63U),
                       record.link == SocRecord::kPcieLink});
    } else {
      reader.skip_type(record.function);
    }
    return true;
  });
  sort_by_time(dies.rows);
  measure_intervals(dies.rows);
  sort_by_time(accelerators);
  sort_by_time(links);
  sort_by_time(levels);
}

void decode_soc_counters(SourceReader& reader, Sampling& sampling) {
  const std::vector<std::string> events = translation_events(sampling.folder.recording_settings);
  const auto slot_of = [&](std::string_view event) {
    return static_cast<size_t>(std::find(events.begin(), events.end(), event) - events.begin());
  };
  // Requests, hits at two levels, and misses.
  const std::array slots = {slot_of("0x8a"), slot_of("0x8c"), slot_of("0x8d"), slot_of("0x2")};
  const bool has_events = *std::max_element(slots.begin(), slots.end()) < events.size();
  Column<TranslationSample>& rows = sampling.samples.add<TranslationSample>().rows;
  reader.for_each<SocCounterRecord>([&](const SocCounterRecord& record) {
    if (record.kind != SocCounterRecord::kAddressTranslation || !has_events) {
      reader.skip_type(std::min<uint16_t>(record.kind, UINT8_MAX));
      return true;
    }
    const auto share = [&](size_t index) {
      const auto requests = static_cast<double>(record.counts[slots[0]]);
      return requests == 0 ? 0 : static_cast<double>(record.counts[slots[index]]) / requests;
    };
    rows.push_back({record.stream, record.task, share(1) + share(2), share(3)});
    return true;
  });
}

// Each line has a time, an engine's three ids, its totals, and values of the last interval.
void decode_media_engines(SourceReader& reader, Sampling& sampling) {
  auto& rows = sampling.samples.add<MediaEngineSample>().rows;
  reader.for_each_line([&](std::string_view line) {
    Words words(line);
    const uint64_t uptime_ns = words.uptime_ns();
    MediaEngineSample row{.unit = words.integer<uint16_t>(),
                          .type = words.integer<uint16_t>(),
                          .engine = words.integer<uint16_t>()};
    row.busy_micros = words.integer();
    row.frames = words.integer();
    row.percent_busy = words.real("%");
    words.skip(5);
    if (!words.is_sound()) return line.find("engine_type") != std::string_view::npos;  // A header.
    const auto time_ns = sampling.clock.of_uptime(uptime_ns);
    if (!time_ns) return false;
    row.time_ns = *time_ns;
    rows.push_back(row);
    return true;
  });
  sort_by_time(rows);
}

}  // namespace npuprof
