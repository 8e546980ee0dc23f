// What `check` says of a folder's runs, and of an export.
#pragma once

#include <span>
#include <string>

#include "read/input/inputs.h"
#include "read/input/open_input.h"
#include "write/json_text.h"

namespace npuprof::inline app {

// It prints nothing for a single recording that is a whole job.
void print_runs(const Inputs& found);
JsonMembers runs_json(const Inputs& found);

void print_export(const OpenInput& input, std::span<const Trace> traces);
std::string export_json(const OpenInput& input, std::span<const Trace> traces);

// Shared with the description of raw data.
void print_line(const std::string& text);
void print_findings(const Health& health);
std::string findings_json(const Health& health, bool losses);
inline std::string_view status_of(const Health& health) {
  return health.has_loss() ? "damaged" : "sound";
}

}  // namespace npuprof::inline app
