#include "cli/captures.h"

#include <fmt/core.h>

#include "base/error.h"
#include "cli/terminal.h"
#include "link/load.h"

namespace npuprof {

std::string stage_label(std::string_view stage, size_t index, const Discovery& found) {
  if (found.captures.size() == 1) return std::string(stage);
  return fmt::format("{} {}/{}", stage, index + 1, found.captures.size());
}

ExitStatus visit_captures(const Discovery& found, const CaptureVisitor& visitor) {
  bool has_loss = !found.unreadable.empty();
  for (const std::string& folder : found.unreadable) {
    tell("damage", folder + "; any capture in it is left out");
  }
  bool has_loaded_any = false;
  for (size_t index = 0; index < found.captures.size(); ++index) {
    if (!visitor.is_wanted.empty() && !visitor.is_wanted[index]) continue;
    try {
      Profile profile = [&] {
        ProgressBar bar(stage_label("Reading", index, found));
        return load_profile(found.captures[index], bar.progress(), visitor.extent);
      }();
      has_loss |= profile.health.has_loss();
      visitor.loaded(index, profile);
      has_loaded_any = true;
    } catch (const InputError& error) {
      has_loss = true;
      visitor.unreadable(index, error.what());
    }
  }
  if (!has_loaded_any) return ExitStatus::kFailed;
  return has_loss ? ExitStatus::kLostData : ExitStatus::kDone;
}

}  // namespace npuprof
