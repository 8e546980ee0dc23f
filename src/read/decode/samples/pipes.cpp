// What the pipes of each core do: traced on the 950, and sampled on the 910B and 310B.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "model/core_rows.h"
#include "read/decode/samples/sampling.h"

namespace npuprof::inline read {
namespace {

// From the end of a stem such as "instr.group_3_aiv0" or "instr.biu_perf_group3_aiv0".
std::optional<CoreOfGroup> place_of(std::string_view stem) {
  const size_t cut = std::min(stem.rfind('_'), stem.size());
  const std::string_view head = stem.substr(0, cut);
  const auto group = parse_number<uint8_t>(head.substr(head.find_last_not_of("0123456789") + 1));
  const auto* core = std::find(kCoresOfGroup.begin(), kCoresOfGroup.end(),
                               stem.substr(std::min(cut + 1, stem.size())));
  if (!group || core == kCoresOfGroup.end()) return std::nullopt;
  return CoreOfGroup{*group, static_cast<uint8_t>(core - kCoresOfGroup.begin())};
}

double core_mhz(const Sampling& sampling) {
  return sampling.device == nullptr ? 0 : sampling.device->cores.nominal_mhz;
}

// Words give cycles since the last stamp, which as in the vendor's files are cut to whole ticks.
class PipeTracer {
 public:
  PipeTracer(Sampling& sampling, CoreOfGroup place)
      : sampling_(sampling),
        place_(place),
        timer_hz_(sampling.folder.clock.setup().mhz * 1e6),
        core_hz_(core_mhz(sampling) * 1e6),
        rows_(sampling.samples.add<PipeInterval>().rows) {}

  bool add(PipeTraceWord word) {
    const auto bits = std::bit_cast<uint32_t>(word);
    if (bits == PipeTraceWord::kEnd || bits == PipeTraceWord::kPadding) return true;
    if (word.type == PipeTraceWord::kStamp) return add_stamp(word);
    // After half a stamp, the time is unknown until the next whole one.
    if (std::exchange(stamps_, 0) != 0) lose_time();
    if (!ticks_ || core_hz_ == 0) return false;
    *ticks_ += word.cycles * timer_hz_ / core_hz_;
    if (word.type < PipeTraceWord::kPipes) return add_row(word.type, *ticks_, uint16_t{word.value});
    return word.type != PipeTraceWord::kState || add_state(word.value);
  }

  void finish() { sort_by_time(rows_); }

 private:
  bool add_stamp(PipeTraceWord word) {
    if (stamps_ == 0) stamp_ticks_ = block_ = 0;
    stamp_ticks_ |= uint64_t{word.cycles} << (16 * stamps_);
    if (stamps_ < 2) block_ |= static_cast<uint16_t>((word.value & 0xFFU) << (8 * stamps_));
    if (++stamps_ < 4) return true;
    stamps_ = 0;
    if (!sampling_.clock.of_ticks(stamp_ticks_)) {
      lose_time();
      return false;
    }
    ticks_ = static_cast<double>(stamp_ticks_);
    return true;
  }

  void lose_time() {
    ticks_.reset();
    busy_since_ = {};
  }

  bool add_state(unsigned busy_pipes) {
    bool is_sound = true;
    for (unsigned pipe = 0; pipe < busy_since_.size(); ++pipe) {
      std::optional<double>& since = busy_since_[pipe];
      const bool is_busy = (busy_pipes >> pipe & 1U) != 0;
      if (is_busy && !since) since = ticks_;
      if (!is_busy && since) is_sound &= add_row(pipe, *std::exchange(since, {}), std::nullopt);
    }
    return is_sound;
  }

  bool add_row(unsigned pipe, double start_ticks, std::optional<uint16_t> checkpoint) {
    constexpr double kMaxTicks = 0x1p63;
    if (start_ticks > *ticks_ || *ticks_ >= kMaxTicks) return false;
    const auto start = sampling_.clock.of_ticks(static_cast<uint64_t>(start_ticks));
    if (!start || !sampling_.clock.of_ticks(static_cast<uint64_t>(*ticks_))) return false;
    const double ns =
        sampling_.folder.clock.duration_ns(static_cast<uint64_t>(*ticks_ - start_ticks));
    rows_.push_back({start->ns, std::llround(ns), place_, block_, checkpoint.value_or(0),
                     static_cast<uint8_t>(pipe), checkpoint.has_value()});
    return true;
  }

  Sampling& sampling_;
  CoreOfGroup place_;
  double timer_hz_, core_hz_;
  Column<PipeInterval>& rows_;
  std::optional<double> ticks_;
  std::array<std::optional<double>, PipeTraceWord::kPipes> busy_since_;
  uint64_t stamp_ticks_ = 0;
  unsigned stamps_ = 0;
  uint16_t block_ = 0;
};

using Monitor = std::array<uint8_t, 32>;

uint32_t three_bytes(const Monitor& bytes, size_t at) {
  return bytes[at] | uint32_t{bytes[at + 1]} << 8 | uint32_t{bytes[at + 2]} << 16;
}

}  // namespace

void decode_pipe_trace(SourceReader& reader, Sampling& sampling) {
  const auto place = place_of(sampling.stem);
  PipeTracer tracer(sampling, place.value_or(CoreOfGroup()));
  reader.for_each<PipeTraceWord>([&](PipeTraceWord word) { return place && tracer.add(word); });
  tracer.finish();
}

// The vendor spaces these by their interval and gives them no start. Ours start with the recording.
void decode_pipe_samples(SourceReader& reader, Sampling& sampling) {
  constexpr uint32_t kCountMask = 0xFFF;
  const Settings& settings = sampling.folder.recording_settings;
  const auto interval_cycles =
      parse_number<uint16_t>(settings.text("instrProfilingFreq"))
          .value_or(parse_number<uint16_t>(settings.text("instr_profiling_freq")).value_or(0));
  const auto place = place_of(sampling.stem);
  auto& rows = sampling.samples.add<PipeSample>().rows;
  rows.reserve(reader.most_records<VectorPipeRecord>());
  std::array<uint32_t, kSampledPipes> last{};
  const auto add = [&](const Monitor& cycles, const Monitor& flow) {
    if (!place || interval_cycles == 0 || core_mhz(sampling) == 0) return false;
    const double ns = static_cast<double>(rows.size()) * interval_cycles / core_mhz(sampling) * 1e3;
    PipeSample row{.time_ns = sampling.clock.start_ns() + std::llround(ns), .place = *place};
    for (size_t index = 0; index < row.flow.size(); ++index)
      row.flow[index] = three_bytes(flow, 4 + 3 * index);
    for (size_t pipe = 0; pipe < kSampledPipes; ++pipe) {
      const uint32_t count = three_bytes(cycles, pipe / 2 * 3) >> (pipe % 2 * 12);
      row.cycles[pipe] =
          static_cast<uint16_t>((count - std::exchange(last[pipe], count)) & kCountMask);
    }
    row.cycles[place->core == 0 ? 0 : 2] = 0;  // A core has a vector or a cube unit, never both.
    rows.push_back(row);
    return true;
  };
  if (place && place->core != 0) {
    reader.for_each<VectorPipeRecord>([&](const auto& record) { return add(record.cycles, {}); });
    return;
  }
  reader.for_each<CubePipeRecord>([&](const CubePipeRecord& record) {
    Monitor cycles{};
    Monitor flow{};
    for (size_t index = 0; index < record.parts.size(); ++index) {
      std::copy_n(record.parts[index].cycles.begin(), 8, &cycles[8 * index]);
      std::copy_n(record.parts[index].flow.begin(), 8, &flow[8 * index]);
    }
    return add(cycles, flow);
  });
}

}  // namespace npuprof::inline read
