#pragma once

#include "cli/terminal.h"
#include "export/output_set.h"

namespace npuprof {

inline void tell_what_went(const Published& published) {
  for (const std::filesystem::path& path : published.lost) tell("removed", path.native());
  for (const std::filesystem::path& path : published.other_parts) {
    tell("note", path.string() + ": was a part with another selection; it is removed");
  }
  for (const std::filesystem::path& path : published.skipped) {
    tell("note", path.string() + ": could not be made again as it is; it is kept");
  }
}

}  // namespace npuprof
