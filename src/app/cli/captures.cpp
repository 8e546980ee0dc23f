#include "app/cli/captures.h"

#include <fmt/core.h>

#include "app/cli/terminal.h"
#include "base/error.h"

namespace npuprof::inline app {

std::string stage_label(std::string_view stage, size_t index, const Discovery& found) {
  if (found.folders.size() == 1) return std::string(stage);
  return fmt::format("{} {}/{}", stage, index + 1, found.folders.size());
}

void tell_findings(const OpenInput& input) {
  for (const Finding& finding : input.health().findings)
    tell_finding(input.path_of(finding), finding);
}

ExitStatus visit_captures(const Discovery& found, const CaptureVisitor& visitor) {
  bool has_loss = !found.unreadable.empty();
  tell_unreadable(found.unreadable);
  bool has_loaded_any = false;
  for (size_t index = 0; index < found.folders.size(); ++index) {
    if (!visitor.is_wanted.empty() && !visitor.is_wanted[index]) continue;
    try {
      std::optional<OpenInput> input;
      {
        ProgressBar bar(stage_label("Reading", index, found));
        input.emplace(Input{found.folders[index].path, found.folders[index]}, visitor.options,
                      bar.progress());
      }
      has_loss |= input->health().has_loss();
      visitor.loaded(index, *input);
      has_loaded_any = true;
    } catch (const InputError& error) {
      has_loss = true;
      visitor.unreadable(index, error.what());
    }
  }
  if (!has_loaded_any) return ExitStatus::kFailed;
  return has_loss ? ExitStatus::kLostData : ExitStatus::kDone;
}

}  // namespace npuprof::inline app
