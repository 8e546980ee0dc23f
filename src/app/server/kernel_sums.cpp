#include "app/server/kernel_sums.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "model/trace/names.h"
#include "write/json_text.h"

namespace npuprof::inline app::server {
namespace {

struct Sum {
  int64_t count = 0, total_ns = 0, least_ns = INT64_MAX, most_ns = -1;
  int64_t longest_start_ns = 0;

  void add(const Sum& other) {
    count += other.count;
    // Only damaged durations come near the limit.
    total_ns += std::min(other.total_ns, INT64_MAX - total_ns);
    least_ns = std::min(least_ns, other.least_ns);
    if (other.most_ns <= most_ns) return;
    most_ns = other.most_ns;
    longest_start_ns = other.longest_start_ns;
  }
  void add(const Work& work) {
    add(Sum{1, work.duration_ns(), work.duration_ns(), work.duration_ns(), work.start_ns});
  }
};

constexpr std::string_view kCoreOfCollectives = "COMMUNICATION";

enum KeyPart : uint8_t { kName, kType, kCore, kShapes };
using Key = std::array<std::string_view, 4>;
using Line = std::pair<Key, Sum>;

template <class Item>
std::span<const Item> starting_within(const Column<Item>& items, Interval window) {
  return {std::ranges::lower_bound(items, window.start_ns, {}, &Item::start_ns),
          std::ranges::lower_bound(items, window.end_ns, {}, &Item::start_ns)};
}

std::vector<Line> sum_lines(std::span<const Trace> traces, const SumQuery& query) {
  absl::flat_hash_map<Key, Sum> sums;
  const auto add = [&](Key key, const Sum& sum) {
    if (query.grouping != "shape") key[kShapes] = {};
    const auto is_sought = [&](std::string_view text) { return mentions(text, query.filter); };
    if (sum.count == 0 || std::ranges::none_of(key, is_sought)) return;
    if (query.grouping == "type") key[kName] = key[kType];
    sums[key].add(sum);
  };
  for (const Trace& trace : traces) {
    const auto text = [&](StringId id) {
      return id == StringId::kNotAvailable ? std::string_view() : trace.strings.view(id);
    };
    std::vector<Sum> by_kind(trace.kinds.size());
    for (const Work& work : starting_within(trace.kernels, query.window)) {
      if (!query.takes || query.takes(trace, work)) by_kind[work.kind].add(work);
    }
    for (size_t row = 0; row < by_kind.size(); ++row) {
      const KernelKind& kind = trace.kinds[row];
      add({trace.strings.view(kind.name), text(kind.type), text(kind.core),
           text(kind.inputs.shapes)},
          by_kind[row]);
    }
    // Each collective has a name of its own, so its type stands for it.
    for (const CollectiveRun& run : starting_within(trace.collectives, query.window)) {
      if (query.takes && !query.takes(trace, run)) continue;
      Sum one;
      one.add(run);
      add({text(run.type), text(run.type), kCoreOfCollectives}, one);
    }
  }
  return {sums.begin(), sums.end()};
}

// Lines are compared by a number, then by a text.
using Rank = std::pair<int64_t, std::string_view>;
struct Order {
  std::string_view name;
  Rank (*rank_of)(const Line&);
};
constexpr auto kOrders = std::to_array<Order>(
    {{"name", [](const Line& line) { return Rank(0, line.first[kName]); }},
     {"type", [](const Line& line) { return Rank(0, line.first[kType]); }},
     {"core", [](const Line& line) { return Rank(0, line.first[kCore]); }},
     {"shapes", [](const Line& line) { return Rank(0, line.first[kShapes]); }},
     {"count", [](const Line& line) { return Rank(line.second.count, ""); }},
     {"total", [](const Line& line) { return Rank(line.second.total_ns, ""); }},
     {"mean", [](const Line& line) { return Rank(line.second.total_ns / line.second.count, ""); }},
     {"least", [](const Line& line) { return Rank(line.second.least_ns, ""); }},
     {"most", [](const Line& line) { return Rank(line.second.most_ns, ""); }}});

}  // namespace

std::string kernel_sums_json(std::span<const Trace> traces, const SumQuery& query,
                             int64_t origin_ns) {
  constexpr ptrdiff_t kListed = 500;
  const auto* order = std::ranges::find(kOrders, query.order, &Order::name);
  if (order == kOrders.end()) throw UsageError("order: is not a column");
  if (query.grouping != "name" && query.grouping != "type" && query.grouping != "shape") {
    throw UsageError("by: is not name, type or shape");
  }
  std::vector<Line> lines = sum_lines(traces, query);
  Sum all, collectives;
  for (const auto& [key, sum] : lines) {
    all.add(sum);
    if (key[kCore] == kCoreOfCollectives) collectives.add(sum);
  }
  const size_t line_count = lines.size();
  const auto end =
      query.lists_all ? lines.end() : lines.begin() + std::min(kListed, std::ssize(lines));
  std::partial_sort(lines.begin(), end, lines.end(), [&](const Line& a, const Line& b) {
    const Rank first = order->rank_of(a), second = order->rank_of(b);
    return first == second ? a.first < b.first : (first < second) == query.is_rising;
  });
  lines.erase(end, lines.end());
  using std::to_string;
  const auto line_json = [&](const Line& line) {
    const auto& [key, sum] = line;
    return json_object({{"name", json_string(key[kName])},
                        {"type", json_string(key[kType])},
                        {"core", json_string(key[kCore])},
                        {"shapes", json_string(key[kShapes])},
                        {"count", to_string(sum.count)},
                        {"total", to_string(sum.total_ns)},
                        {"mean", to_string(sum.total_ns / sum.count)},
                        {"least", to_string(sum.least_ns)},
                        {"most", to_string(sum.most_ns)},
                        {"longestStart", to_string(sum.longest_start_ns - origin_ns)}});
  };
  return json_object({{"count", to_string(all.count)},
                      {"total", to_string(all.total_ns)},
                      {"collectives", to_string(collectives.count)},
                      {"collectivesTotal", to_string(collectives.total_ns)},
                      {"lines", to_string(line_count)},
                      {"rows", json_list(lines, line_json)}});
}

}  // namespace npuprof::inline app::server
