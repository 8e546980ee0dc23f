#include "read/capture/chips.h"

#include "base/error.h"
#include "layout/chips.h"
#include "layout/wide_records.h"

namespace npuprof::inline read {
namespace {

// Its second record starts where the first of other chips has only padding.
bool has_wide_log(const SourceFiles& files) {
  const auto log = files.find(std::string(kTaskLogStem));
  if (log == files.end() || !log->second.front().slices.front().open) return false;
  std::array<std::byte, 2 * sizeof(WideLogRecord)> head{};
  try {
    log->second.front().slices.front().open()(head);
  } catch (const InputError&) {
    return false;  // Its decoder will report that.
  }
  return has_stars_magic(&head[sizeof(WideLogRecord)]);
}

}  // namespace

Chip guess_chip(uint32_t platform, const SourceFiles& files) {
  Chip chip = files.contains(std::string(kHwtsLogStem)) ? chips::k310P
              : has_wide_log(files)                     ? chips::k950
                                                        : chips::k910B;
  chip.platform = platform;
  chip.read_as = std::exchange(chip.name, "UNKNOWN");
  chip.design = CoreDesign::kUnknown;
  return chip;
}

}  // namespace npuprof::inline read
