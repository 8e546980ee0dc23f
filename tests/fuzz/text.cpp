// Any bytes as a timeline, whose events must not depend on where its chunks are cut, and as CSV.
#include <cstdlib>

#include "read/import/csv_row.h"
#include "read/import/text_chunks.h"
#include "tests/support/event_texts.h"

namespace npuprof {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kMaxChunks = 4;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (read_event_texts(text, size / kMaxChunks + 1, true) !=
      read_event_texts(text, SIZE_MAX, false))
    std::abort();

  PaddedText padded;
  padded.append(text);
  std::string_view rest = padded.view();
  size_t letters = 0;
  for (CsvRow row(size % 2 == 0 ? ',' : '\t'); row.take_from(rest, true);) {
    for (size_t column = 0; column < row.size(); ++column) letters += row[column].size();
  }
  if (!rest.empty() || letters > size) std::abort();
  return 0;
}

}  // namespace npuprof
