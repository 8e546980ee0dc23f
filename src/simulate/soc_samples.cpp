// What chips with the STARS scheduler sample about themselves.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "layout/offload_records.h"
#include "layout/pipe_records.h"
#include "layout/sample_records.h"
#include "layout/wide_records.h"
#include "simulate/offload.h"
#include "simulate/system.h"

namespace npuprof::simulate {
namespace {

constexpr std::string_view kSocStem = "stars_soc_profile.data";
constexpr uint8_t kDies = 2;
constexpr uint16_t kAccelerators = 3;

uint32_t level(Sampler& at, uint32_t busy) { return static_cast<uint32_t>(at.level(busy)); }

void write_soc(Sampler& at, SocRecord::Function function, uint8_t link, uint16_t unit,
               std::array<uint64_t, 4> values) {
  auto record = zeroed<SocRecord>();
  record.function = function;
  record.link = link & 63U;
  record.magic = kStarsMagic;
  record.ticks = at.ticks();
  record.unit = unit;
  record.values = values;
  at.rank.recorder.on_device(kSocStem, record);
}

void write_wide(Sampler& at, WideSocRecord::Function function, uint8_t die,
                const std::array<uint32_t, 10>& words, uint64_t written = 0) {
  auto record = zeroed<WideSocRecord>();
  record.function = function;
  record.die = die & 63U;
  record.magic = kStarsMagic;
  record.ticks = at.ticks();
  record.written = written;
  record.words = words;
  at.rank.recorder.on_device(kSocStem, record);
}

template <size_t Count>
std::array<uint32_t, Count> bytes_between_dies(Sampler& at) {
  std::array<uint32_t, Count> bytes{};
  for (uint32_t& count : bytes) count = static_cast<uint32_t>(at.amount(500'000));
  return bytes;
}

void sample_links(Sampler& at) {
  for (const SocRecord::Link link : {SocRecord::kPaLink, SocRecord::kPcieLink}) {
    write_soc(at, SocRecord::kChipLink, link, 1, {level(at, 700), level(at, 500)});
  }
  for (uint8_t die = 0; die < kDies; ++die) {
    write_soc(at, SocRecord::kDieLink, 0, die,
              std::bit_cast<std::array<uint64_t, 4>>(bytes_between_dies<8>(at)));
  }
}

void sample_wide_links(Sampler& at) {
  for (uint8_t die = 0; die < kDies; ++die) {
    write_wide(at, WideSocRecord::kQos, die,
               {0, 0, level(at, 3'000), level(at, 900), level(at, 40)});
    const uint32_t read = level(at, 500);
    write_wide(at, WideSocRecord::kPcieLink, die, {read}, level(at, 700));
  }
  for (const uint8_t die : std::array<uint8_t, 3>{0, 2, 3}) {
    write_wide(at, WideSocRecord::kDieLink, die, bytes_between_dies<10>(at));
  }
}

// Running counts of 12 bits, two in three bytes.
std::array<uint8_t, 32> pipe_cycles(uint64_t sample, size_t core) {
  std::array<uint8_t, 32> bytes{};
  for (size_t pair = 0; pair < kSampledPipes / 2; ++pair) {
    const auto count = [&](size_t pipe) {
      return (sample + 1) * (90 + 110 * pipe + core) & 0xFFFU;
    };
    const uint64_t both = count(2 * pair) | count(2 * pair + 1) << 12;
    std::memcpy(&bytes[3 * pair], &both, 3);
  }
  return bytes;
}

}  // namespace

void sample_soc(Sampler& at) {
  const uint64_t l2_buffer = at.level(5);
  write_soc(at, SocRecord::kLevels, 0, 0, {l2_buffer | at.level(6) << 3});
  for (uint16_t unit = 0; unit < kAccelerators; ++unit) {
    write_soc(at, SocRecord::kAccelerator, 0, unit,
              {level(at, 5), level(at, 6), level(at, 3), level(at, 4)});
  }
  if (at.chip().has_wide_ids()) {
    sample_wide_links(at);
  } else if (at.chip().has(Chip::kDieLinks)) {
    sample_links(at);
  }
}

// The frequency stays, because the kernels' cycles follow from it.
void sample_power(Sampler& at) {
  const auto mhz = static_cast<uint32_t>(at.chip().simulated.core_mhz);
  const auto log = [&](std::string_view stem, PowerRecord::Quantity quantity, uint32_t value) {
    at.rank.recorder.on_device(stem, PowerRecord{1, quantity, {{{at.ticks(), value, 0}}}});
  };
  if (at.chip().has(Chip::kVoltageLog) && at.rank.job().records == Records::kCurrent) {
    log("lpmInfoConv.data", PowerRecord::kCoreMhz, mhz);
    log("lpmInfoConv.data", PowerRecord::kCoreMillivolts, 800 + level(at, 90));
    log("lpmInfoConv.data", PowerRecord::kBusMillivolts, 750 + level(at, 40));
  } else if (at.chip().has(Chip::kFrequencyLog)) {
    log("lpmFreqConv.data", PowerRecord::kCoreMhz, mhz);
  }
  for (uint8_t die = 0; at.chip().has_wide_ids() && die < kDies; ++die) {
    std::array<uint32_t, 10> words{};
    for (uint32_t& word : words) word = mhz << 16 | (700 + level(at, 200));
    write_wide(at, WideSocRecord::kLowPower, die, words);
  }
}

// Real ones come far more often than other samples.
void sample_pipes(Sampler& at) {
  Recorder& recorder = at.rank.recorder;
  const auto stem = [](size_t core) {
    return fmt::format("instr.group_0_{}", kCoresOfGroup[core]);
  };
  for (const size_t core : {1, 2}) {
    recorder.on_device(stem(core), VectorPipeRecord{{}, pipe_cycles(at.index(), core)});
  }
  std::array<uint8_t, 32> flow{};
  for (size_t index = 0; index < 4; ++index)
    flow[4 + 3 * index] = static_cast<uint8_t>(at.level(200));
  const std::array<uint8_t, 32> cycles = pipe_cycles(at.index(), 0);
  CubePipeRecord record{};
  for (size_t index = 0; index < record.parts.size(); ++index) {
    std::copy_n(&flow[8 * index], 8, record.parts[index].flow.begin());
    std::copy_n(&cycles[8 * index], 8, record.parts[index].cycles.begin());
  }
  recorder.on_device(stem(0), record);
}

void sample_ccu_channels(Sampler& at) {
  for (size_t die = 0; die < kDies; ++die) {
    CcuChannelRecord record{};
    for (size_t index = 0; index < kCcuChannels; ++index) {
      const uint32_t mean = 20 + level(at, 60);
      const CcuChannelRecord::Channel channel{at.ticks(), mean, mean / 2, mean * 3};
      std::memcpy(&record.bytes[CcuChannelRecord::offset_of(64 * die + index)], &channel,
                  sizeof channel);
    }
    at.rank.recorder.on_device(fmt::format("ccu{}.stat", die), record);
  }
}

}  // namespace npuprof::simulate
