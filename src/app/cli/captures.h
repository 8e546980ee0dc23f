#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "app/cli/commands.h"
#include "read/capture/discover.h"
#include "read/input/open_input.h"

namespace npuprof::inline app {

struct CaptureVisitor {
  std::function<void(size_t index, const OpenInput&)> loaded;
  std::function<void(size_t index, const std::string& error)> unreadable;
  std::vector<bool> is_wanted = {};  // By folder; empty for all.
  LoadOptions options = {};
};

// Loads the captures one at a time, so that memory does not grow with their number. One that
// cannot be read does not stop the others.
ExitStatus visit_captures(const Discovery& found, const CaptureVisitor& visitor);

void tell_findings(const OpenInput& input);

// A progress bar's label, with the capture's number if there are several.
std::string stage_label(std::string_view stage, size_t index, const Discovery& found);

}  // namespace npuprof::inline app
