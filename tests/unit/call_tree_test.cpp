#include "read/link/call_tree.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "tests/unit/pick.h"

namespace npuprof {
namespace {

constexpr std::array kLevels = {kAclLevel, kModelLevel, kNodeLevel, kCommunicationLevel,
                                kRuntimeLevel};
constexpr uint32_t kThreads = 3;
constexpr uint64_t kLastTicks = 160;

uint16_t level_of(const HostData& host, Row call) {
  return host.signatures[host.calls[call].signature].level;
}

// Properly nested calls, which start and end on even ticks. Node calls nest two deep at most.
void add_calls(uint32_t thread, Dice& dice, HostData& host) {
  std::vector<Row> open;
  for (uint64_t ticks = 2; ticks < kLastTicks; ticks += 2) {
    if (!open.empty() && (open.size() == 8 || dice.one_in(2))) {
      host.calls[open.back()].end_ticks = ticks;
      open.pop_back();
      continue;
    }
    const uint16_t level = kLevels[dice.below(kLevels.size())];
    const auto is_node = [&](Row call) { return level_of(host, call) == kNodeLevel; };
    if (level == kNodeLevel && std::count_if(open.begin(), open.end(), is_node) == 2) continue;
    open.push_back(static_cast<Row>(host.calls.size()));
    host.calls.push_back({ticks, kLastTicks, static_cast<Row>(host.signatures.size())});
    host.signatures.push_back({.thread = thread, .level = level});
  }
}

HostData random_host(Dice& dice) {
  HostData host;
  for (uint32_t thread = 0; thread < kThreads; ++thread) add_calls(thread, dice, host);
  std::stable_sort(host.calls.begin(), host.calls.end(),
                   [](RawCall a, RawCall b) { return a.begin_ticks < b.begin_ticks; });
  for (uint64_t ticks = 0; ticks <= kLastTicks; ++ticks) {
    const auto thread = static_cast<uint32_t>(dice.below(kThreads + 1));
    host.node_attributes.push_back({.ticks = ticks, .thread = thread});
    if (ticks % 2 == 1) host.node_basics.push_back({.ticks = ticks, .thread = thread});
  }
  return host;
}

// Outermost first, by looking at every call.
std::vector<Row> calls_around(const HostData& host, uint32_t thread, uint64_t ticks) {
  std::vector<Row> around;
  for (Row row = 0; row < host.calls.size(); ++row) {
    const RawCall call = host.calls[row];
    if (call.begin_ticks < ticks && ticks <= call.end_ticks &&
        host.signatures[call.signature].thread == thread) {
      around.push_back(row);
    }
  }
  return around;
}

// By call: the records that describe it. Basics go to the innermost node, the rest to the
// outermost.
std::vector<NodeDetails> details_by_search(const HostData& host) {
  const auto nodes_around = [&](const auto& record) {
    std::vector<Row> calls = calls_around(host, record.thread, record.ticks);
    std::erase_if(calls, [&](Row call) { return level_of(host, call) != kNodeLevel; });
    return calls;
  };
  std::vector<NodeDetails> details(host.calls.size());
  for (Row row = 0; row < host.node_attributes.size(); ++row) {
    const std::vector<Row> nodes = nodes_around(host.node_attributes[row]);
    if (!nodes.empty()) details[nodes.front()].attributes = row;
  }
  for (Row row = 0; row < host.node_basics.size(); ++row) {
    const std::vector<Row> nodes = nodes_around(host.node_basics[row]);
    if (nodes.empty()) continue;
    details[nodes.back()].basics = row;
    details[nodes.back()].first_basics = std::min(details[nodes.back()].first_basics, row);
  }
  return details;
}

CallPath path_by_search(const HostData& host, uint32_t thread, uint64_t ticks) {
  CallPath path;
  std::vector<uint16_t> seen = {kRuntimeLevel};
  for (const Row call : calls_around(host, thread, ticks)) {
    const uint16_t level = level_of(host, call);
    if (level != kNodeLevel && std::count(seen.begin(), seen.end(), level) > 0) continue;
    seen.push_back(level);
    path.innermost = call;
    if (level == kModelLevel) path.model = call;
    if (level == kNodeLevel) path.node = call;
    if (level == kCommunicationLevel) path.communication = call;
  }
  return path;
}

std::vector<Row> rows_of(const CallPath& path) {
  return {path.innermost,         path.model,          path.node,
          path.communication,     path.details.basics, path.details.first_basics,
          path.details.attributes};
}

RC_GTEST_PROP(CallTree, MatchesASearchOfAllCalls, ()) {
  Dice dice;
  HostData host = random_host(dice);
  for (uint32_t thread = 0; thread <= kThreads; ++thread)
    host.launches.push_back({.thread = thread});
  const std::vector<NodeDetails> details = details_by_search(host);
  const CountedCalls counted = calls_that_may_launch(host);
  const std::vector<TickInterval> intervals = cut_between_calls(host, counted, pick(1, 20));
  auto interval = intervals.begin();
  std::optional<CallTree> tree(std::in_place, host, counted, *interval);
  const size_t longest_step = pick(1, 12);
  for (uint64_t ticks = 0; ticks <= kLastTicks + 1; ticks += dice.below(longest_step + 1)) {
    while (interval->last_ticks < ticks) tree.emplace(host, counted, *++interval);
    const auto thread = static_cast<uint32_t>(dice.below(kThreads + 1));
    CallPath expected = path_by_search(host, thread, ticks);
    if (expected.node != kNoRow) expected.details = details[expected.node];
    RC_ASSERT(rows_of(tree->advance_to(thread, ticks)) == rows_of(expected));
  }
}

TEST(CallTree, IsCutInsideTheCallsOfAThreadThatLaunchesNothing) {
  HostData host;
  host.signatures = {{.thread = 1, .level = kAclLevel}, {.thread = 2, .level = kAclLevel}};
  host.calls = {{1, 100, 1}, {10, 20, 0}, {20, 30, 0}, {40, 50, 0}};
  host.launches = {{.ticks = 15, .thread = 1}};
  const auto starts = [&] {
    std::vector<uint64_t> all;
    for (const TickInterval each : cut_between_calls(host, calls_that_may_launch(host), 1))
      all.push_back(each.first_ticks);
    return all;
  };
  EXPECT_EQ(starts(), (std::vector<uint64_t>{0, 10, 40}));
  host.launches.push_back({.ticks = 16, .thread = 2});
  EXPECT_EQ(starts(), std::vector<uint64_t>{0});
}

}  // namespace
}  // namespace npuprof
