// The marks and ranges that a program sets itself, through msproftx or mstx.
#pragma once

#include <cstddef>
#include <cstdint>

#include "layout/fixed_text.h"
#include "layout/host_records.h"

namespace npuprof::inline layout {

inline constexpr uint16_t kMarkLevel = 20500;

// A mark on a stream is also a step mark of the device's scheduler, with the mark's id as index.
inline constexpr uint16_t kMarkTag = 11;
// Each end of a range has one. Before CANN 9.1 they have kMarkTag too.
inline constexpr uint16_t kRangeTag = 12;

enum class MarkKind : uint8_t { kMark, kPushAndPop, kRange, kStreamMark };

// additional.msproftx
struct MarkInfo {
  enum Api : uint16_t { kStamp = 0, kMstx = 1 };
  // A longer mstx message goes on in further records, which differ only in `segment`.
  static constexpr size_t kBytesPerSegment = 155;
  uint16_t api, segment;
  uint32_t unused_1, unused_2;
  uint32_t process, thread;
  uint32_t category;  // Of a stamp, as are the payload and the message's type.
  uint32_t kind;
  int32_t payload_type;
  int64_t payload;
  uint64_t start_ticks, end_ticks;
  uint64_t id, domain;  // Of mstx. The domain is a hash.
  int32_t message_type;
  FixedText<kBytesPerSegment + 1> message;
};
static_assert(sizeof(MarkInfo) == 232 && offsetof(MarkInfo, start_ticks) == 40);
static_assert(sizeof(AdditionalRecord<MarkInfo>) == 256);

}  // namespace npuprof::inline layout
