#pragma once

#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "export/output_set.h"

namespace npuprof::inline app {

inline WhenInTheWay policy_of(const ExportArguments& arguments) {
  if (arguments.keeps_earlier) return WhenInTheWay::kWriteBeside;
  return arguments.forces ? WhenInTheWay::kRemove : WhenInTheWay::kRefuse;
}

inline void tell_what_went(const Published& published) {
  for (const std::filesystem::path& path : published.lost) tell("removed", path.native());
  for (const std::filesystem::path& path : published.other_parts) {
    tell("note", path.string() + ": held another selection of steps or time; it is removed");
  }
  for (const std::filesystem::path& path : published.skipped) {
    tell("note", path.string() + ": could not be made again from this input; it is kept");
  }
}

}  // namespace npuprof::inline app
