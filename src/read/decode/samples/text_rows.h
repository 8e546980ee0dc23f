#pragma once

#include <string_view>

#include "read/decode/samples/sampling.h"
#include "read/decode/samples/words.h"

namespace npuprof::inline read {

// For files with a row on each line, which starts with the device's time. `parse(words)` reads the
// rest. A line with `header_word` is no row, and no damage either.
template <class Sample, class Parse>
void decode_text_rows(SourceReader& reader, SampleClock& clock, std::string_view header_word,
                      Column<Sample>& rows, Parse parse) {
  reader.for_each_line([&](std::string_view line) {
    Words words(line);
    const uint64_t uptime_ns = words.uptime_ns();
    Sample row = parse(words);
    if (!words.is_sound()) return line.find(header_word) != std::string_view::npos;
    const auto time_ns = clock.of_uptime(uptime_ns);
    if (!time_ns) return false;
    row.time_ns = *time_ns;
    rows.push_back(row);
    return true;
  });
  sort_by_time(rows);
}

}  // namespace npuprof::inline read
