#include "read/torch/operator_tree.h"

#include <algorithm>
#include <vector>

namespace npuprof::torch {
namespace {

// Takes operators in order of start.
class Nesting {
 public:
  // Returns the parent.
  Row add(const Column<OperatorCall>& operators, Row op) {
    while (!open_.empty() && (operators[open_.back()].end_ns < operators[op].start_ns ||
                              open_.size() == kDeepestNesting)) {
      open_.pop_back();
    }
    const Row parent = open_.empty() ? kNoRow : open_.back();
    open_.push_back(op);
    return parent;
  }

 private:
  std::vector<Row> open_;
};

}  // namespace

OperatorTree::OperatorTree(const HostTrace& trace)
    : operators_(trace.operators), parents_(operators_.size()) {
  Nesting nesting;
  for (Row op = 0; op < operators_.size(); ++op) parents_[op] = nesting.add(operators_, op);
}

Row OperatorTree::at(int64_t time_ns) const {
  const auto after =
      std::partition_point(operators_.begin(), operators_.end(),
                           [&](const OperatorCall& op) { return op.start_ns <= time_ns; });
  Row op = after == operators_.begin() ? kNoRow : static_cast<Row>(after - operators_.begin() - 1);
  while (op != kNoRow && operators_[op].end_ns < time_ns) op = parents_[op];
  return op;
}

ThreadTrees::ThreadTrees(const HostTrace& trace, bool (*is_wanted)(std::string_view))
    : operators_(trace.operators), parents_(operators_.size(), kNoRow) {
  const std::vector<uint8_t> wanted = kinds_where(trace, is_wanted);
  for (Row op = 0; op < operators_.size(); ++op) {
    if (wanted[operators_[op].kind] != 0) by_thread_[operators_[op].thread].push_back(op);
  }
  for (const auto& [thread, rows] : by_thread_) {
    Nesting nesting;
    for (const Row op : rows) parents_[op] = nesting.add(operators_, op);
  }
}

Row ThreadTrees::latest(uint32_t thread, int64_t time_ns) const {
  const auto found = by_thread_.find(thread);
  if (found == by_thread_.end()) return kNoRow;
  const Column<Row>& rows = found->second;
  const auto after = std::partition_point(
      rows.begin(), rows.end(), [&](Row op) { return operators_[op].start_ns <= time_ns; });
  return after == rows.begin() ? kNoRow : after[-1];
}

Row ThreadTrees::around(uint32_t thread, Interval interval) const {
  Row op = latest(thread, interval.start_ns - 1);
  while (op != kNoRow && operators_[op].end_ns <= interval.end_ns) op = parents_[op];
  return op;
}

std::vector<uint8_t> kinds_where(const HostTrace& trace, bool (*test)(std::string_view)) {
  std::vector<uint8_t> passes;
  passes.reserve(trace.kinds.size());
  for (const OperatorKind& kind : trace.kinds)
    passes.push_back(test(trace.words.view(kind.name)) ? 1 : 0);
  return passes;
}

}  // namespace npuprof::torch
