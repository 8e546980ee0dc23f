// The options that choose a part of what PATH holds. Each throws a UsageError for what it cannot
// read.
#pragma once

#include <optional>

#include "analysis/selection.h"
#include "capture/discover.h"
#include "cli/commands.h"

namespace npuprof {

std::optional<Selection> parse_selection(const SelectionArguments& arguments);

// Which of the captures `--ranks` asks for.
std::vector<bool> choose_ranks(const SelectionArguments& arguments, const Discovery& found);

}  // namespace npuprof
