// Cuts a FRAMEWORK file into records, a block at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "read/capture/byte_source.h"

namespace npuprof::inline read {

inline constexpr size_t kLongestRecordBytes = size_t{4} << 20;

struct RecordCounts {
  uint64_t bytes = 0, records = 0;
  uint64_t lost_bytes = 0;
};

// Says whether the record was sound. The bytes last only for the call.
using TakeRecord = std::function<bool(std::string_view record)>;

// After an item that is not sound, reading goes on at the next byte where a sound one starts.
void read_tlv_records(const ByteSource& source, uint16_t type, const TakeRecord& take,
                      RecordCounts& reading);
void read_bare_records(const ByteSource& source, size_t record_bytes, const TakeRecord& take,
                       RecordCounts& reading);

}  // namespace npuprof::inline read
