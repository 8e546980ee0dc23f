#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "app/cli/commands.h"
#include "base/side_by_side.h"
#include "read/capture/discover.h"
#include "read/input/open_input.h"

namespace npuprof::inline app {

struct CaptureVisitor {
  // These two are called for one capture at a time, in the order of the folders.
  std::function<void(size_t index, const OpenInput&)> loaded;
  std::function<void(size_t index, const std::string& error)> failed;
  // If it is set, this runs before `loaded`, beside other captures. Its conclusion runs after that.
  std::function<Conclusion(size_t index, const OpenInput&, Progress&)> write = nullptr;
  std::vector<bool> is_wanted = {};  // By folder; empty for all.
  LoadOptions options = {};
};

// Loads as many captures side by side as the memory budget allows. An InputError of one does not
// stop the others.
ExitStatus visit_captures(const Discovery& found, const CaptureVisitor& visitor);

}  // namespace npuprof::inline app
