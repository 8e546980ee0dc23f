// Any text after --steps, --time or --ranks: it is refused with a UsageError, or gives ranges that
// do not fall.
#include <stdexcept>

#include "app/cli/selection_options.h"
#include "base/error.h"

namespace npuprof {
namespace {

void expect_order(auto first, auto last) {
  if (first < 0 || last < first) throw std::logic_error("a range falls");
}

void check(const SelectionArguments& arguments, const Found& folder) {
  try {
    for (const auto& [first, last] : RankFilter(arguments.ranks).ranges) expect_order(first, last);
    const LoadOptions options = parse_selection(arguments, {&folder, 1});
    for (const auto& [first, last] : options.steps) expect_order(first, last);
    if (!options.selection) return;
    if (const auto* time = std::get_if<TimeRange>(&*options.selection)) {
      expect_order(time->from_ns, time->to_ns);
    }
  } catch (const UsageError&) {
    // The right answer to most inputs.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  SelectionArguments steps, time, ranks;
  steps.steps = time.time = text;
  ranks.ranks = {text};
  for (const SelectionArguments& arguments : {steps, time, ranks}) check(arguments, {});
  check(steps, {{}, FrameworkFolder{}});
  return 0;
}

}  // namespace npuprof
