#include "framework/info.h"

#include "capture/byte_source.h"

namespace npuprof {

std::unique_ptr<JsonFields> read_profiler_info(const FrameworkFolder& folder, Health& health) {
  constexpr const char* kEffect = "the recording's options and clocks are taken from its capture";
  try {
    if (!folder.info_file.empty()) {
      return std::make_unique<JsonFields>(read_small_file(folder.info_file));
    }
    health.add_loss("profiler_info.json", "is missing, as when a job does not stop cleanly",
                    kEffect);
  } catch (const InputError& error) {
    health.add_loss(folder.info_file.filename(), error.what(), kEffect);
  }
  return std::make_unique<JsonFields>("{}");
}

}  // namespace npuprof
