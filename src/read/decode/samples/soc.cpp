// What the scheduler samples across the chip, and the media engines.
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "base/split.h"
#include "base/strings.h"
#include "layout/sample_records.h"
#include "layout/wide_records.h"
#include "model/sample_rows.h"
#include "read/decode/samples/sampling.h"
#include "read/decode/samples/text_rows.h"

namespace npuprof::inline read {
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

class SocDecoder {
 public:
  SocDecoder(SourceReader& reader, Sampling& sampling)
      : reader_(reader), sampling_(sampling), dies_(sampling.samples.add<DieLinkSample>()) {
    dies_.rows.reserve(reader.most_records<SocRecord>());
  }

  void decode() {
    const bool is_wide = sampling_.capture.chip.has_wide_ids();
    const unsigned first = is_wide ? unsigned{WideSocRecord::kQos} : unsigned{SocRecord::kDieLink};
    const unsigned last =
        is_wide ? unsigned{WideSocRecord::kLowPower} : unsigned{SocRecord::kLevels};
    reader_.for_each<SocRecord>([&](const SocRecord& record) {
      if (record.function < first || record.function > last) {
        reader_.skip_type(record.function);
        return true;
      }
      const auto time = sampling_.clock.of_ticks(record.ticks);
      const bool is_common =
          record.function == SocRecord::kAccelerator || record.function == SocRecord::kLevels;
      return time && (is_wide && !is_common ? add_wide(*time, std::bit_cast<WideSocRecord>(record))
                                            : add(*time, record));
    });
    sort_by_time(dies_.rows);
    measure_intervals(dies_.rows);
    sort_by_time(accelerators_);
    sort_by_time(links_);
    sort_by_time(levels_);
    sort_by_time(qos_);
    sort_by_time(power_);
    if (!qos_.empty()) name_qos_streams(kWideQosStreams, sampling_);
  }

 private:
  static constexpr uint16_t kMaxDies = 8;
  static constexpr size_t kWideQosStreams = 8;

  // Pages that stay untouched cost nothing.
  template <class Sample>
  Column<Sample>& add_series() {
    Column<Sample>& rows = sampling_.samples.add<Sample>().rows;
    rows.reserve(reader_.most_records<SocRecord>());
    return rows;
  }

  bool add(FineTime time, const SocRecord& record) {
    const auto low = [&](size_t index) { return static_cast<uint32_t>(record.values[index]); };
    if (record.function == SocRecord::kDieLink) {
      return add_die_link(time, record.unit, std::bit_cast<std::array<uint32_t, 8>>(record.values));
    }
    if (record.function == SocRecord::kAccelerator) {
      accelerators_.push_back({time.ns, {low(1), low(0), low(3), low(2)}, record.unit});
    } else if (record.function == SocRecord::kLevels) {
      levels_.push_back(
          {time.ns, static_cast<uint8_t>(low(0) & 7U), static_cast<uint8_t>(low(0) >> 3)});
    } else if (record.link == SocRecord::kPaLink || record.link == SocRecord::kPcieLink) {
      add_link({time.ns,
                {record.values[0], record.values[1]},
                static_cast<uint8_t>(record.unit & 63U),
                record.link == SocRecord::kPcieLink});
    } else {
      reader_.skip_type(record.function);
    }
    return true;
  }

  bool add_wide(FineTime time, const WideSocRecord& record) {
    const auto die = static_cast<uint8_t>(record.die);
    const auto& words = record.words;
    if (die >= kMaxDies) return false;
    if (record.function == WideSocRecord::kDieLink) {
      std::array<uint32_t, 8> bytes{};
      std::copy_n(&words[WideSocRecord::kFirstReceivedWord], 4, bytes.begin());
      std::copy_n(&words[WideSocRecord::kFirstSentWord], 4, &bytes[4]);
      return add_die_link(time, die, bytes);
    }
    if (record.function == WideSocRecord::kPcieLink) {
      add_link({time.ns, {record.written, uint64_t{words[1]} << 32 | words[0]}, die, true, true});
    } else if (record.function == WideSocRecord::kQos) {
      qos_.push_back({time.ns, {}, static_cast<int8_t>(die)});
      std::copy_n(&words[WideSocRecord::kFirstQosWord], kWideQosStreams,
                  qos_.back().megabytes_per_second.begin());
    } else {
      power_.push_back({time.ns, {}, die});
      for (size_t index = 0; index < 2 * words.size(); ++index) {
        power_.back().values[index] =
            static_cast<uint16_t>(words[index / 2] >> (index % 2 == 0 ? 16 : 0));
      }
    }
    return true;
  }

  void add_link(const ChipLinkSample& row) {
    const bool has_reading = std::max(row.values[0], row.values[1]) <= INT64_MAX;
    if (has_reading) links_.push_back(row);
  }

  bool add_die_link(FineTime time, uint16_t die, const std::array<uint32_t, 8>& bytes) {
    if (die >= kMaxDies) return false;
    auto& name = die_names_[die];
    if (!name) {
      // The 950 has two dies with cores, and two with links.
      name =
          dies_.add_word(sampling_.capture.chip.has_wide_ids()
                             ? fmt::format("{}-DIE{}", die < 2 ? 'D' : 'U', die < 2 ? die : die - 2)
                             : fmt::format("die {}", die));
    }
    dies_.rows.push_back({time.ns, time.rest, bytes, *name});
    return true;
  }

  SourceReader& reader_;
  Sampling& sampling_;
  Series<DieLinkSample>& dies_;
  Column<AcceleratorSample>& accelerators_ = add_series<AcceleratorSample>();
  Column<ChipLinkSample>& links_ = add_series<ChipLinkSample>();
  Column<SocLevelSample>& levels_ = add_series<SocLevelSample>();
  Column<QosSample>& qos_ = add_series<QosSample>();
  Column<LowPowerSample>& power_ = add_series<LowPowerSample>();
  std::array<std::optional<StringId>, kMaxDies> die_names_;
};

}  // namespace

void decode_soc_profile(SourceReader& reader, Sampling& sampling) {
  SocDecoder(reader, sampling).decode();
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
  Column<L2CacheCounts>& l2_cache = sampling.samples.add<L2CacheCounts>().rows;
  Column<PageFaults>& faults = sampling.samples.add<PageFaults>().rows;
  const auto add = [&](const auto& record) {
    const auto share = [&](size_t index) {
      const auto requests = static_cast<double>(record.counts[slots[0]]);
      return requests == 0 ? 0 : static_cast<double>(record.counts[slots[index]]) / requests;
    };
    if (record.kind == SocCounterRecord::kAddressTranslation && has_events) {
      rows.push_back({record.stream, record.task, share(1) + share(2), share(3)});
    } else if (record.kind == SocCounterRecord::kL2Cache && sampling.capture.chip.is_known()) {
      l2_cache.push_back({record.stream, record.task, record.counts});
    } else if (record.kind == SocCounterRecord::kPageFaults) {
      if (record.counts[0] > INT64_MAX) return false;
      faults.push_back({record.stream, record.task, record.counts[0]});
    } else {
      reader.skip_type(std::min<uint16_t>(record.kind, UINT8_MAX));
    }
    return true;
  };
  if (sampling.capture.chip.has_wide_ids()) {
    reader.for_each<WideSocCounterRecord>(add);
  } else {
    reader.for_each<SocCounterRecord>(add);
  }
}

// Each line has a time, an engine's ids, its totals, and values of the last interval.
void decode_media_engines(SourceReader& reader, Sampling& sampling) {
  const bool has_unit = sampling.capture.chip.numbers_media_units;
  auto& rows = sampling.samples.add<MediaEngineSample>().rows;
  decode_text_rows(reader, sampling.clock, "engine_type", rows, [&](Words& words) {
    MediaEngineSample row{.unit = has_unit ? words.integer<uint16_t>() : uint16_t{0},
                          .type = words.integer<uint16_t>(),
                          .engine = words.integer<uint16_t>()};
    row.busy_micros = words.integer();
    row.frames = words.integer();
    row.percent_busy = words.real("%");
    words.skip(5);
    return row;
  });
}

}  // namespace npuprof::inline read
