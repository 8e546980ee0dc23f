#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "capture/discover.h"
#include "cli/commands.h"
#include "model/profile.h"

namespace npuprof {

struct CaptureVisitor {
  std::function<void(size_t index, Profile&)> loaded;
  std::function<void(size_t index, const std::string& error)> unreadable;
  std::vector<bool> is_wanted = {};  // By capture; empty for all.
  Extent extent = Extent::kWhole;
};

// Loads the captures one at a time, so that memory does not grow with their number. One that
// cannot be read does not stop the others.
ExitStatus visit_captures(const Discovery& found, const CaptureVisitor& visitor);

// A progress bar's label, with the capture's number if there are several.
std::string stage_label(std::string_view stage, size_t index, const Discovery& found);

}  // namespace npuprof
