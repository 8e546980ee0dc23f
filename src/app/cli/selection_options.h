// The options that choose a part of what PATH holds. Each throws a UsageError for what it cannot
// read.
#pragma once

#include <vector>

#include "app/cli/commands.h"
#include "read/capture/discover.h"
#include "read/input/recording.h"

namespace npuprof::inline app {

LoadOptions parse_selection(const SelectionArguments& arguments, std::span<const Found> raw);

// The steps or the time as they were typed, such as "--steps 3". Empty for all.
std::string describe_window(const SelectionArguments& selection);

struct RankFilter {
  explicit RankFilter(const std::vector<std::string>& list);
  bool takes(uint32_t rank) const;

  std::vector<std::pair<uint32_t, uint32_t>> ranges;  // Empty for all.
};

// Which of the captures `--ranks` asks for.
std::vector<bool> choose_ranks(const SelectionArguments& arguments, const Discovery& found);

}  // namespace npuprof::inline app
