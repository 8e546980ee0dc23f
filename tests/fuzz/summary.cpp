// Any bytes as a rank's cached summary: they are passed over, or pack to the same bytes again.
#include <zlib.h>

#include <array>
#include <stdexcept>

#include "app/answers/packing.h"

namespace npuprof {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Without a true seal, next to nothing would get past the checksum.
  const std::array<uint32_t, 2> seal = {kSummaryVersion,
                                        static_cast<uint32_t>(crc32_z(0, data, size))};
  std::string bytes(reinterpret_cast<const char*>(data), size);
  bytes.append(reinterpret_cast<const char*>(seal.data()), sizeof seal);
  const std::optional<InputSummary> summary = unpack_summary(bytes);
  if (summary && pack(*summary) != bytes) throw std::logic_error("the summary has changed");
  return 0;
}

}  // namespace npuprof
