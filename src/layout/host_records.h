// What the runtime writes under host/data. docs/maintainers/capture-format.md has the overview.
//
// Two sources are text: additional.hash_dic has lines of HASH:name, and additional.type_info_dic
// lines of LEVEL_TYPE:name. In "variable" files a record's header gives its size.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "layout/record.h"

namespace npuprof::inline layout {

inline constexpr uint16_t kHostMagic = 0x5A5A;

// The layer of the software stack that reported a record.
inline constexpr uint16_t kAclLevel = 20000;
inline constexpr uint16_t kModelLevel = 15000;
inline constexpr uint16_t kNodeLevel = 10000;
inline constexpr uint16_t kCommunicationLevel = 5500;
inline constexpr uint16_t kRuntimeLevel = 5000;

inline bool has_host_magic(const std::byte* bytes) { return load<uint16_t>(bytes) == kHostMagic; }

struct ApiRecord {
  // In place of the end time: the record is one of two events that bracket a call.
  static constexpr uint64_t kEventMark = UINT64_MAX;
  static constexpr auto kRecognise = has_host_magic;
  uint16_t magic, level;
  uint32_t type, thread, request;
  uint64_t begin_ticks, end_ticks, item;
};
static_assert(sizeof(ApiRecord) == 40 && offsetof(ApiRecord, begin_ticks) == 16);

inline constexpr size_t kInfoHeaderBytes = 24;

// "compact" files have 64-byte records and "additional" files 256-byte ones, with one header.
template <class Payload, size_t Bytes>
struct InfoRecord {
  static constexpr auto kRecognise = has_host_magic;
  uint16_t magic, level;
  uint32_t type, thread, payload_bytes;
  uint64_t ticks;
  union {
    Payload payload;
    std::array<std::byte, Bytes - kInfoHeaderBytes> space;
  };
};
template <class Payload>
using CompactRecord = InfoRecord<Payload, 64>;
template <class Payload>
using AdditionalRecord = InfoRecord<Payload, 256>;

#pragma pack(push, 1)

struct TaskTrack {
  static constexpr uint64_t kMaintenanceType = 6;
  static constexpr uint64_t kFlipType = 98;
  // Runtimes added fields over time; `payload_bytes` says which are filled.
  static constexpr uint32_t kBytesWithKernelName = 24;
  static constexpr uint32_t kBytesWithBlocks = 40;
  uint16_t device;  // The top four bits are the kind of device; 0 is an NPU.
  uint16_t stream, task;
  uint16_t flip_number;  // With 32-bit task ids, their upper half.
  uint64_t type, kernel_name;
  uint16_t blocks, argument_bytes;
  uint8_t launch_flags;  // The low three bits: partner blocks per block of a mixed kernel.
};

// What a SIMT kernel has in place of `blocks` and what follows.
using SimtDimensions = std::array<uint16_t, 6>;  // Of the grid, then of a block.

// The decoder keeps this part whole, so a field that is added here reaches read/link/operators.cpp.
struct OperatorBasics {
  uint32_t core_type;
  uint64_t op_type;
  uint16_t blocks, partner_ratio;
  uint32_t allows_hf32;
};

struct NodeBasicInfo {
  uint64_t op_name;
  OperatorBasics basics;
};

struct NodeAttributes {
  uint64_t op_name;
  uint32_t kind;
  uint64_t text;
};

struct TensorLayout {
  static constexpr uint32_t kInput = 0;
  static constexpr uint32_t kOutput = 1;
  uint32_t role, format, data_type;
  std::array<uint32_t, 8> shape;  // Ends at the first zero.
};

// An operator with more tensors sends several of these, with one name and time.
struct TensorInfo {
  uint64_t op_name;
  uint32_t count;
  std::array<TensorLayout, 5> tensors;
};

// The subtasks of a mixed kernel as a list, or those of a collective as a range.
struct ContextIds {
  uint64_t op_name;
  uint32_t count;
  std::array<uint32_t, 55> ids;
};

// Describes the copy that was launched at the same tick, which may take several tasks.
struct CopyInfo {
  uint64_t bytes, bytes_per_task;
  uint16_t direction;
};

// Says which of two layouts the device's stream and task ids have. Without this record, the layout
// that gives fewer streams is taken.
struct StreamSpec {
  uint8_t is_expanded;
};

#pragma pack(pop)

static_assert(sizeof(CompactRecord<TaskTrack>) == 64 && offsetof(TaskTrack, blocks) == 24);
static_assert(sizeof(CompactRecord<NodeBasicInfo>) == 64 &&
              offsetof(NodeBasicInfo, basics.blocks) == 20);
static_assert(sizeof(AdditionalRecord<TensorInfo>) == 256 && sizeof(TensorInfo) == 232);
static_assert(sizeof(AdditionalRecord<ContextIds>) == 256 && sizeof(ContextIds) == 232);

// The flip number that marks the end of a stream, as opposed to a wrap of its task ids.
inline constexpr uint16_t kStreamDestroyed = 0xFFFF;

}  // namespace npuprof::inline layout
