#pragma once

#include <cstdint>
#include <string_view>

#include "base/column.h"
#include "layout/mark_records.h"
#include "read/decode/source_reader.h"

namespace npuprof::inline read {

struct HostData;

inline constexpr std::string_view kMarksStem = "additional.msproftx";

// A mark, or one segment of a mark with a long message.
struct RawMark {
  uint64_t start_ticks, end_ticks;
  uint64_t id, domain;
  int64_t payload;
  size_t text_begin;
  uint32_t process, thread, category;
  int32_t payload_type, message_type;
  uint16_t segment;
  uint8_t text_bytes;
  MarkKind kind;
  bool is_stamp;
};

struct RawMarks {
  // By start; outer before inner. The segments of a mark follow each other.
  Column<RawMark> segments;
  Column<char> texts;

  std::string_view text_of(const RawMark& mark) const {
    return {texts.data() + mark.text_begin, mark.text_bytes};
  }
};

void decode_marks(SourceReader& reader, HostData& host);

}  // namespace npuprof::inline read
