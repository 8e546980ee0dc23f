// The marks and ranges that the program set itself. Each series is in order of start, outer before
// inner. A mark on the host and its runs on a device share an id.
#pragma once

#include <array>
#include <cstdint>

#include "base/column.h"
#include "layout/mark_records.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

struct HostMark {
  int64_t time_ns, end_ns;
  uint64_t id;
  int64_t payload;
  uint32_t process, thread;
  StringId message, domain;
  uint32_t category;
  int32_t payload_type, message_type;
  MarkKind kind;
  // A stamp has a category, a payload and a message type. Other marks have an id and a domain.
  bool is_stamp;
};

// There is one for each time that the stream passed the mark: a captured graph repeats them.
struct DeviceMark {
  int64_t time_ns, end_ns;
  uint64_t id;
  StringId message;
  uint32_t model;
  Row global_id;  // Past those of the tasks so far.
  uint16_t stream;
  uint32_t task;
};

// The type of the tasks that stand for device marks. It is in the pool if there are any.
inline constexpr std::string_view kMarkTaskType = "MsTx";

// Marks are numbered above the connection ids of calls, and all stamps share the first number.
inline constexpr uint64_t kStampConnection = 4'000'000'000;
inline uint64_t mark_connection_id(uint64_t id) { return kStampConnection + 1 + id; }

inline Text name_of(MarkKind kind) {
  static constexpr std::array<Text, 4> kNames = {"marker", "push/pop", "start/end", "marker_ex"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace npuprof::inline model
