// Any text, to each metadata parser: it gives a value or an InputError.
#include "read/capture/metadata.h"

#include "base/error.h"
#include "read/capture/manifest.h"

namespace npuprof {
namespace {

template <class Parsed>
void try_parser(Parsed (*parse)(std::string_view), std::string_view text) {
  try {
    parse(text);
  } catch (const InputError&) {
    // The right answer to most inputs.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try_parser(parse_manifest, text);
  try_parser(parse_machine_info, text);
  try_parser(parse_recording_options, text);
  try_parser(parse_start_info, text);
  try_parser(parse_end_info, text);
  try_parser(parse_timer_reading, text);
  return 0;
}

}  // namespace npuprof
