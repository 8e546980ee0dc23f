#include "read/capture/collector_log.h"

#include "base/error.h"
#include "base/say.h"
#include "base/split.h"
#include "base/strings.h"
#include "layout/metadata_text.h"
#include "read/capture/byte_source.h"
#include "read/capture/capture.h"

namespace npuprof::inline read {

void read_collector_log(const std::filesystem::path& capture, Health& health) {
  constexpr size_t kMaxLines = 2000;
  const std::filesystem::path path = std::filesystem::path(kHostFolder) / kCollectorLog;
  std::error_code ignored;
  if (!std::filesystem::exists(capture / path, ignored)) return;
  try {
    const std::string text = valid_utf8(read_small_file(capture / path));
    size_t count = 0;
    for (std::string_view lines = text; !lines.empty();) {
      const std::string_view line = take_until(lines, '\n');
      if (trim(line).empty()) continue;
      if (++count > kMaxLines) throw InputError(say("has too many lines"));
      const auto fields = split(line, '\t');
      if (fields.size() != 3 || (fields[0] != kLossWord && fields[0] != kNoteWord)) {
        throw InputError(say("has a damaged line"));
      }
      health.findings.push_back(
          {fields[0] == kLossWord, path, say("says that the collector {}", fields[1]), fields[2]});
    }
  } catch (const InputError& error) {
    health.add_loss(path, error.message(),
                    say("it is not known whether the collector lost events"));
  }
}

}  // namespace npuprof::inline read
