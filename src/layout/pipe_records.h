// What the pipes of a core do, under device_N/data. A group is a cube core and its two vector
// cores, and each of those has a file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace npuprof::inline layout {

inline constexpr std::array<std::string_view, 3> kCoresOfGroup = {"aic", "aiv0", "aiv1"};

// instr.biu_perf_group0_aic and so on, of the 950: a stream of these.
struct PipeTraceWord {
  static constexpr uint16_t kPipes = 7;  // Types below this are checkpoints on that pipe.
  static constexpr uint32_t kEnd = 0xEFFFFFFF, kPadding = 0xDDDDDDDD;
  // Four stamps in a row give the ticks, 16 bits each, and the first two a byte of the block each.
  // A state has a bit for each pipe that is busy.
  enum Type : uint8_t { kStamp = 14, kState = 15 };

  uint16_t cycles;  // Since the word before.
  uint16_t value : 12, type : 4;
};
static_assert(sizeof(PipeTraceWord) == 4);

// instr.group_0_aic and so on, of the 910B and 310B: a record every "instrProfilingFreq" cycles.
// Its `cycles` are running counts of 12 bits: vector, scalar, cube, and three pipes that move data.
inline constexpr size_t kSampledPipes = 6;

struct VectorPipeRecord {
  std::array<std::byte, 32> unused;
  std::array<uint8_t, 32> cycles;
};

// After two counts of 16 bits, `flow` has the latency and then the volume of reads and of writes,
// of 24 bits each.
struct CubePipeRecord {
  struct Part {
    std::array<uint8_t, 8> flow, cycles;
  };
  std::array<std::byte, 32> unused;
  std::array<Part, 4> parts;
};
static_assert(sizeof(VectorPipeRecord) == 64 && sizeof(CubePipeRecord) == 96);

}  // namespace npuprof::inline layout
