#include "app/cli/selection_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/split.h"
#include "base/strings.h"
#include "read/capture/identity.h"

namespace npuprof::inline app {
namespace {

constexpr double kLatestSecond = 1e9;

// "A", "A-B", or "A-" for everything from A on.
template <class Number>
std::pair<Number, Number> parse_range(std::string_view option, std::string_view text, Number most) {
  const size_t dash = text.find('-');
  const std::string_view tail = dash == std::string_view::npos ? text : text.substr(dash + 1);
  const auto first = parse_number<Number>(trim(text.substr(0, dash)));
  const auto last = trim(tail).empty() ? most : parse_number<Number>(trim(tail));
  if (!first || !last || !(*first <= *last && *last <= most)) {
    throw UsageError(fmt::format(
        "{}: \"{}\" is not a number or a range from low to high, such as 2-5 or 2-", option, text));
  }
  return {*first, *last};
}

std::optional<Selection> select_in_capture(const SelectionArguments& arguments) {
  if (arguments.iteration) {
    const uint64_t last = uint64_t{*arguments.iteration} + arguments.iteration_count - 1;
    return IterationRange{*arguments.iteration,
                          static_cast<uint32_t>(std::min<uint64_t>(last, UINT32_MAX)),
                          arguments.model};
  }
  if (arguments.steps) {
    if (arguments.steps->find(',') != std::string::npos) {
      throw UsageError("--steps: a list needs a framework's folder; give a capture one range");
    }
    const auto [first, last] = parse_range<uint32_t>("--steps", *arguments.steps, UINT32_MAX);
    return IterationRange{first, last, std::nullopt};
  }
  if (!arguments.time) return std::nullopt;
  const auto [from, to] = parse_range("--time", *arguments.time, kLatestSecond);
  if (from == to) throw UsageError("--time: give a range of seconds, such as 1.5-2 or 1.5-");
  return TimeRange{std::llround(from * 1e9), std::llround(to * 1e9)};
}

}  // namespace

LoadOptions parse_selection(const SelectionArguments& arguments, std::span<const Found> raw) {
  LoadOptions options{.interpretation = {arguments.communicating}};
  if (arguments.time ||
      std::ranges::any_of(raw, [](const Found& each) { return !each.framework; })) {
    options.selection = select_in_capture(arguments);
  }
  if (!arguments.steps) return options;
  for (const std::string_view part : split(*arguments.steps, ',')) {
    options.steps.push_back(parse_range<uint32_t>("--steps", part, UINT32_MAX));
  }
  if (options.steps.empty()) throw UsageError("--steps: is empty");
  return options;
}

std::string describe_window(const SelectionArguments& selection) {
  if (selection.steps) return fmt::format("--steps {}", trim(*selection.steps));
  if (selection.time) return fmt::format("--time {}", trim(*selection.time));
  if (!selection.iteration) return "";
  return fmt::format("--model-id {} --iteration-id {} --iteration-count {}",
                     selection.model.value_or(0), *selection.iteration, selection.iteration_count);
}

RankFilter::RankFilter(const std::vector<std::string>& list) {
  ranges.reserve(list.size());
  for (const std::string& text : list)
    ranges.push_back(parse_range<uint32_t>("--ranks", text, UINT32_MAX));
}

bool RankFilter::takes(uint32_t rank) const {
  return ranges.empty() || std::any_of(ranges.begin(), ranges.end(), [&](const auto& range) {
           return range.first <= rank && rank <= range.second;
         });
}

std::vector<bool> choose_ranks(const SelectionArguments& arguments, const Discovery& found) {
  std::vector<bool> is_chosen(found.folders.size(), arguments.ranks.empty());
  if (arguments.ranks.empty()) return is_chosen;
  const RankFilter filter(arguments.ranks);
  std::set<uint32_t> present;
  for (size_t index = 0; index < found.folders.size(); ++index) {
    try {
      const std::optional<uint32_t> rank = identify(found.folders[index]).rank_or_device();
      if (!rank) continue;
      present.insert(*rank);
      is_chosen[index] = filter.takes(*rank);
    } catch (const InputError&) {
      is_chosen[index] = true;  // It may be one of them, so its fault is reported.
    }
  }
  for (const auto& [first, last] : filter.ranges) {
    const auto rank = present.lower_bound(first);
    if (rank != present.end() && *rank <= last) continue;
    throw UsageError(
        fmt::format("--ranks: there is no rank {}; the captures have {}", first,
                    present.empty() ? "none" : fmt::to_string(fmt::join(present, ", "))));
  }
  return is_chosen;
}

}  // namespace npuprof::inline app
