#include "read/framework/info.h"

#include "base/say.h"
#include "read/capture/byte_source.h"
#include "read/framework/python_text.h"

namespace npuprof::inline read {

std::unique_ptr<JsonFields> read_profiler_info(const FrameworkFolder& folder, Health& health) {
  constexpr const char* kEffect =
      to_say("the recording's options and clocks are taken from its capture");
  try {
    if (!folder.info_file.empty()) {
      return std::make_unique<JsonFields>(read_small_file(folder.info_file));
    }
    health.add_loss("profiler_info.json", say("is missing, as when a job does not stop cleanly"),
                    say(kEffect));
  } catch (const InputError& error) {
    health.add_loss(folder.info_file.filename(), error.message(), say(kEffect));
  }
  return std::make_unique<JsonFields>("{}");
}

FrameworkMetadata read_framework_metadata(const std::filesystem::path& folder, Health& health) {
  constexpr const char* kFile = "profiler_metadata.json";
  FrameworkMetadata metadata;
  if (std::error_code ignored; !std::filesystem::exists(folder / kFile, ignored)) return metadata;
  try {
    const JsonFields fields(read_small_file(folder / kFile));
    simdjson::dom::object members;
    if (fields.root().get(members) != simdjson::SUCCESS)
      throw InputError(say("is not a JSON object"));
    for (const auto member : members) {
      append_python_json(member.value, metadata.emplace_back(member.key, "").second);
    }
  } catch (const InputError& error) {
    health.add_loss(kFile, error.message(), say("the database lacks the program's own metadata"));
  }
  return metadata;
}

std::optional<Capture> open_capture_of(const FrameworkFolder& folder) {
  if (folder.capture.empty()) return std::nullopt;
  try {
    Health unreported;
    return open_capture(folder.capture, unreported);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace npuprof::inline read
