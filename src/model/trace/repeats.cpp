// A model runs nearly the same kernels in every step, and exactly the same in each of its layers.
//
// Steps are found through an anchor: a symbol, or a short run of symbols, that occurs once in each
// step. A candidate must be evenly spread and must cut the sequence into pieces with similar
// contents. Of those that do, the rarest gives the longest pieces, and those are the steps.
//
// Layers are exact repeats. The distances between equal runs of symbols vote for likely periods.
// The longest repeat with such a period is taken, and the search goes on before, inside and after
// it.
#include "model/trace/repeats.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "base/recent.h"

namespace npuprof::inline model {
namespace {

// A block inside a repeat counts as a layer only if it occurs this often in a row.
constexpr size_t kMinInnerRepeats = 3;
// A piece has the length of a step if it differs from the period by at most this share.
constexpr double kStepLengthTolerance = 0.25;
// If the symbols before the first anchor and after the last add up to one period within this share,
// the recording is taken to begin at the start of a step.
constexpr double kWholeStepTolerance = 0.05;
// An anchor is a run of this many symbols.
constexpr std::array<size_t, 2> kAnchorWidths = {1, 3};
// A wider anchor wins only if its period is longer by more than this factor, because it may occur
// less often merely for not fitting at the end of the sequence.
constexpr double kMinWiderAnchorGain = 1.5;

constexpr size_t kShortestLayer = 3;
constexpr size_t kMaxPeriodsTried = 16, kMaxAnchorsTried = 24, kMaxStepsCompared = 64;
constexpr double kLeastLayerShare = 0.1, kLeastInnerShare = 0.5;
constexpr double kLeastLikeness = 0.8, kLeastAgreeing = 0.8;

using Places = std::vector<uint32_t>;

// Where each run of `width` symbols starts, in order of first appearance.
std::vector<Places> places_of_runs(Symbols symbols, size_t width) {
  absl::flat_hash_map<uint64_t, uint32_t> rows;
  Recent<uint64_t, uint32_t> recent;
  std::vector<Places> places;
  for (size_t at = 0; at + width <= symbols.size(); ++at) {
    uint64_t key = 0;
    for (const uint32_t symbol : symbols.subspan(at, width))
      key = key * 0x9E3779B97F4A7C15U + symbol;
    const uint32_t row =
        recent.get(key, key, [&] { return rows.try_emplace(key, places.size()).first->second; });
    if (row == places.size()) places.emplace_back();
    places[row].push_back(static_cast<uint32_t>(at));
  }
  return places;
}

std::vector<size_t> likely_periods(Symbols symbols) {
  absl::flat_hash_map<size_t, size_t> votes;
  for (const Places& places : places_of_runs(symbols, kShortestLayer)) {
    for (size_t index = 1; index < places.size(); ++index)
      ++votes[places[index] - places[index - 1]];
  }
  std::vector<size_t> periods;
  for (const auto& [period, count] : votes) {
    if (period >= kShortestLayer) periods.push_back(period);
  }
  // A long period shows in few runs, since the others also occur in between.
  const auto weight = [&](size_t period) {
    return std::pair(votes[period] * std::min(period, symbols.size() / 2), period);
  };
  std::ranges::sort(periods, std::greater(), weight);
  periods.resize(std::min(periods.size(), kMaxPeriodsTried));
  std::ranges::sort(periods);
  return periods;
}

Repeat longest_repeat(Symbols symbols) {
  Repeat best{0, 0, 0};
  for (const size_t period : likely_periods(symbols)) {
    size_t run = 0;
    for (size_t at = period; at < symbols.size(); ++at) {
      run = symbols[at] == symbols[at - period] ? run + 1 : 0;
      const Repeat found{at + 1 - run - period, period, run / period + 1};
      if (run >= period && found.length() > best.length()) best = found;
    }
  }
  return best;
}

size_t covered(std::span<const Repeat> repeats) {
  size_t length = 0;
  for (const Repeat& each : repeats) length += each.length();
  return length;
}

void add_layers(Symbols all, size_t begin, size_t end, size_t least_length,
                std::vector<Repeat>& layers) {
  Repeat repeat = longest_repeat(all.subspan(begin, end - begin));
  if (repeat.length() < least_length) return;
  repeat.begin += begin;
  add_layers(all, begin, repeat.begin, least_length, layers);
  std::vector<Repeat> inner = find_layers(all.subspan(repeat.begin, repeat.period));
  std::erase_if(inner, [](const Repeat& each) { return each.count < kMinInnerRepeats; });
  if (static_cast<double>(covered(inner)) >=
      kLeastInnerShare * static_cast<double>(repeat.period)) {
    for (const Repeat& each : inner) {
      layers.push_back({repeat.begin + each.begin, each.period, each.count});
    }
  } else {
    layers.push_back(repeat);
  }
  add_layers(all, repeat.begin + repeat.length(), end, least_length, layers);
}

// Returns the share of the longer piece's symbols that the other piece has too, in any order.
double likeness(Symbols a, Symbols b, Symbols rest_of_b = {}) {
  absl::node_hash_map<uint32_t, int64_t> counts;
  Recent<uint32_t, int64_t*> recent;
  const auto left = [&](uint32_t symbol) -> int64_t& {
    return *recent.get(symbol, symbol, [&] { return &counts[symbol]; });
  };
  for (const uint32_t symbol : a) ++left(symbol);
  size_t shared = 0;
  for (const Symbols part : {b, rest_of_b}) {
    for (const uint32_t symbol : part) shared += left(symbol)-- > 0 ? 1 : 0;
  }
  return static_cast<double>(shared) /
         static_cast<double>(std::max(a.size(), b.size() + rest_of_b.size()));
}

struct Anchor {
  Places places;
  size_t period = 0;   // The median distance.
  size_t typical = 0;  // A piece of that length starts here.
};

bool is_near(size_t length, size_t period, double tolerance) {
  return std::abs(static_cast<double>(length) - static_cast<double>(period)) <=
         tolerance * static_cast<double>(period);
}

std::optional<Anchor> if_evenly_spread(Places places, size_t length) {
  if (places.size() < 2) return std::nullopt;
  std::vector<std::pair<uint32_t, uint32_t>> pieces;
  pieces.reserve(places.size());
  for (size_t index = 1; index < places.size(); ++index) {
    pieces.emplace_back(places[index] - places[index - 1], places[index - 1]);
  }
  std::ranges::nth_element(pieces, pieces.begin() + std::ssize(pieces) / 2);
  const size_t period = pieces[pieces.size() / 2].first;
  size_t in_even_pieces = 0;
  for (const auto& piece : pieces) {
    if (is_near(piece.first, period, kStepLengthTolerance)) in_even_pieces += piece.first;
  }
  // The symbols before the first anchor and after the last may be two partial steps.
  const size_t outside = length - (places.back() - places.front());
  const size_t explained = in_even_pieces + std::min(outside, 2 * period);
  if (static_cast<double>(explained) < kLeastAgreeing * static_cast<double>(length)) {
    return std::nullopt;
  }
  return Anchor{std::move(places), period, pieces[pieces.size() / 2].second};
}

bool cuts_alike(Symbols symbols, const Anchor& anchor) {
  const Places& places = anchor.places;
  const Symbols typical = symbols.subspan(anchor.typical, anchor.period);
  if (places.size() == 2) {
    return likeness(typical, symbols.subspan(places.back()), symbols.first(places.front())) >=
           kLeastLikeness;
  }
  double compared = 0;
  double alike = 0;
  for (size_t index = 1; index < places.size(); index += places.size() / kMaxStepsCompared + 1) {
    const Symbols piece = symbols.subspan(places[index - 1], places[index] - places[index - 1]);
    ++compared;
    if (likeness(typical, piece) >= kLeastLikeness) ++alike;
  }
  return alike >= kLeastAgreeing * compared;
}

std::optional<Anchor> find_anchor(Symbols symbols, size_t width) {
  std::vector<Places> runs = places_of_runs(symbols, width);
  std::vector<Anchor> anchors(runs.size());
  tbb::parallel_for(size_t{0}, runs.size(), [&](size_t run) {
    anchors[run] = if_evenly_spread(std::move(runs[run]), symbols.size()).value_or(Anchor());
  });
  std::erase_if(anchors, [](const Anchor& each) { return each.places.empty(); });
  std::ranges::stable_sort(anchors, std::greater(), &Anchor::period);
  anchors.resize(std::min(anchors.size(), kMaxAnchorsTried));
  const auto found =
      std::ranges::find_if(anchors, [&](const Anchor& each) { return cuts_alike(symbols, each); });
  return found == anchors.end() ? std::nullopt : std::optional(std::move(*found));
}

std::optional<Anchor> find_anchor(Symbols symbols) {
  std::array<std::optional<Anchor>, kAnchorWidths.size()> of_widths;
  tbb::parallel_for(size_t{0}, of_widths.size(), [&](size_t index) {
    of_widths[index] = find_anchor(symbols, kAnchorWidths[index]);
  });
  std::optional<Anchor> best;
  for (std::optional<Anchor>& found : of_widths) {
    if (found && (!best || static_cast<double>(found->period) >
                               kMinWiderAnchorGain * static_cast<double>(best->period)))
      best = std::move(found);
  }
  return best;
}

// One pass through a model has a beginning of its own, and then layers that hold no further ones.
bool marks_only_layers(Symbols symbols, const Anchor& anchor) {
  const Symbols typical = symbols.subspan(anchor.typical, anchor.period);
  if (static_cast<double>(covered(find_layers(typical))) >=
      kLeastInnerShare * static_cast<double>(anchor.period)) {
    return false;
  }
  const absl::flat_hash_set<uint32_t> usual(typical.begin(), typical.end());
  return anchor.period >= kShortestLayer &&
         std::ranges::any_of(symbols.first(anchor.places.front()),
                             [&](uint32_t symbol) { return !usual.contains(symbol); });
}

// Returns how many symbols before each anchor its step begins.
size_t lead_of(const Anchor& anchor, std::span<const int64_t> pause_before) {
  const Places& places = anchor.places;
  const size_t outside = pause_before.size() - (places.back() - places.front());
  if (is_near(outside, anchor.period, kWholeStepTolerance)) return places.front();
  std::vector<double> pauses(anchor.period);
  for (size_t index = 1; index < std::min(places.size(), kMaxStepsCompared); ++index) {
    for (size_t lead = 0; lead < std::min<size_t>(anchor.period, places[index]); ++lead) {
      pauses[lead] += static_cast<double>(pause_before[places[index] - lead]);
    }
  }
  return static_cast<size_t>(std::ranges::max_element(pauses) - pauses.begin());
}

}  // namespace

std::vector<Repeat> find_layers(Symbols symbols) {
  std::vector<Repeat> layers;
  const auto least = static_cast<size_t>(kLeastLayerShare * static_cast<double>(symbols.size()));
  add_layers(symbols, 0, symbols.size(), std::max(least, 2 * kShortestLayer), layers);
  return layers;
}

std::vector<size_t> find_step_starts(Symbols symbols, std::span<const int64_t> pause_before) {
  const std::optional<Anchor> anchor = find_anchor(symbols);
  if (!anchor || marks_only_layers(symbols, *anchor)) return {};
  const size_t lead = lead_of(*anchor, pause_before);
  std::vector<size_t> starts = {0};
  for (const size_t place : anchor->places) {
    if (place > lead + starts.back()) starts.push_back(place - lead);
  }
  // The recording may have ended before the last step reached its anchor.
  if (!is_near(symbols.size() - starts.back(), anchor->period, kStepLengthTolerance) &&
      starts.back() + anchor->period < symbols.size()) {
    starts.push_back(starts.back() + anchor->period);
  }
  return starts.size() < 2 ? std::vector<size_t>() : starts;
}

}  // namespace npuprof::inline model
