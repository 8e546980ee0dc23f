// What the commands that answer have in common.
#pragma once

#include <functional>
#include <string>

#include "app/answers/documents.h"
#include "app/cli/answer_commands.h"
#include "app/cli/selection_options.h"
#include "base/side_by_side.h"
#include "read/input/inputs.h"
#include "read/input/open_input.h"

namespace npuprof::inline app {

struct ChosenInputs {
  std::vector<Run> runs;  // Each has only the inputs that may be of the chosen ranks.
  RankFilter ranks;
  LoadOptions options;
  std::vector<Phrase> damage;  // Folders that could not be read.

  std::vector<const Run*> all_runs() const;
};

ChosenInputs choose_inputs(const std::filesystem::path& path, const SelectionArguments& selection);

// Says on standard error what no run has.
void tell_left_out(const Inputs& found);

using VisitInput = std::function<bool(const Run&, OpenInput&)>;

// It runs side by side with itself. What it returns is called in the order of the inputs.
using SummariseInput = std::function<Conclusion(const Run&, OpenInput&)>;

// Opens them one at a time, until `visit` returns false; the others then go to `summarise`, if
// there is one. One that cannot be read does not stop the others. Their damage goes to standard
// error and into the context. Throws an InputError if none can be read.
ExitStatus visit_inputs(const ChosenInputs& inputs, Context& context, const VisitInput& visit,
                        const SummariseInput& summarise = {});
// With `held_back` it prints nothing, and leaves the printing there for the caller.
ExitStatus visit_inputs(const ChosenInputs& inputs, std::span<const Run* const> runs,
                        Context& context, const VisitInput& visit,
                        const SummariseInput& summarise = {},
                        std::vector<Conclusion>* held_back = nullptr);

}  // namespace npuprof::inline app
