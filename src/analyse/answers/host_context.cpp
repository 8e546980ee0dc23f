// The host's spans nest: a module's call holds operators, and an operator launches kernels. The
// backward pass runs on another thread, outside any module. But autograd gives each gradient the
// sequence number of its forward operator, and so the gradient takes that operator's place.
#include "analyse/answers/host_context.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>

#include "base/amounts.h"
#include "base/split.h"
#include "base/strings.h"
#include "model/trace/coverage.h"
#include "model/trace/names.h"

namespace npuprof::inline analyse {
namespace {

constexpr std::string_view kModulePrefix = "nn.Module: ";
constexpr uint32_t kMaxDepth = 64;

bool is_users_frame(std::string_view frame) {
  return frame.find(".py(") != std::string_view::npos && !frame.starts_with("torch/") &&
         !frame.starts_with("mindspore/") &&
         !mentions_any(frame, {"/torch/", "torch_npu/", "/mindspore/", "contextlib.py"});
}

std::string_view users_frame_in(std::string_view stack) {
  while (!stack.empty()) {
    if (const std::string_view frame = trim(take_until(stack, ';')); is_users_frame(frame))
      return frame;
  }
  return "";
}

// torch records record_function's ranges as operators, but its own operators have a namespace.
bool is_range(const OperatorSpan& op, std::string_view name) {
  return op.kind == SpanKind::kMark ||
         (op.kind == SpanKind::kOperator && op.sequence == kNoPlace &&
          name.find("::") == std::string_view::npos && !name.starts_with("acl"));
}

}  // namespace

std::string_view source_line(const Trace& trace, Row op) {
  for (uint32_t depth = 0; op != kNoRow && depth < kMaxDepth;
       op = trace.operators[op].parent, ++depth) {
    const std::string_view frame = users_frame_in(trace.strings.view(trace.operators[op].stack));
    if (!frame.empty()) return frame;
  }
  return "";
}

HostContext::HostContext(const Trace& trace) : trace_(trace), spans_(trace.operators.size()) {
  absl::flat_hash_map<uint32_t, std::vector<Row>> open;
  absl::flat_hash_map<uint32_t, Row> forward_by_sequence;
  for (Row row = 0; row < trace.operators.size(); ++row) {
    const OperatorSpan& op = trace.operators[row];
    if (op.kind == SpanKind::kCollection || op.kind == SpanKind::kStep) continue;
    std::vector<Row>& rows = open[op.thread];
    while (!rows.empty() && trace.operators[rows.back()].end_ns < op.end_ns) rows.pop_back();
    if (!rows.empty())
      spans_[row] = {spans_[rows.back()].nodes, rows.back(), kNoRow,
                     spans_[rows.back()].is_backward};
    rows.push_back(row);
    if (op.kind == SpanKind::kMark) marks_[op.thread].push_back(row);
    place(row, forward_by_sequence);
  }
}

Row HostContext::node_for(Kind kind, Row parent, std::string_view name) {
  if (parent != kNoRow && nodes_[parent].depth + 1 == kMaxDepth) return parent;
  const auto [found, is_new] = node_rows_.try_emplace({kind, parent, name}, nodes_.size());
  if (is_new)
    nodes_.push_back({kind, parent, name, parent == kNoRow ? 0 : nodes_[parent].depth + 1});
  return found->second;
}

void HostContext::place(Row row, absl::flat_hash_map<uint32_t, Row>& forward_by_sequence) {
  const OperatorSpan& op = trace_.operators[row];
  OfSpan& own = spans_[row];
  const std::string_view name = trace_.strings.view(op.name);
  const auto open = [&](Kind kind, std::string_view label) {
    own.opens = own.nodes[kind] = node_for(kind, own.nodes[kind], label);
  };
  if (name.starts_with(kModulePrefix)) return open(kModule, name.substr(kModulePrefix.size()));
  own.is_backward |= name.starts_with("autograd::engine");
  if (own.is_backward) {
    const auto forward = forward_by_sequence.find(op.sequence);
    if (forward == forward_by_sequence.end()) return;
    own.nodes = spans_[forward->second].nodes;
    // torch_npu numbers only the gradient's own node, and not the engine's span around it.
    if (own.enclosing != kNoRow && spans_[own.enclosing].is_backward)
      spans_[own.enclosing].nodes = own.nodes;
    return;
  }
  const bool is_outermost = op.parent == kNoRow || spans_[op.parent].opens != kNoRow;
  if (is_outermost && is_range(op, name)) return open(kRange, name);
  if (op.kind == SpanKind::kFunction && is_users_frame(name))
    own.nodes[kLine] = node_for(kLine, kNoRow, name);
  if (op.stack != StringId::kEmpty) {
    const auto [line, is_new] = lines_of_stacks_.try_emplace(op.stack, kNoRow);
    if (const std::string_view frame = is_new ? users_frame_in(trace_.strings.view(op.stack)) : "";
        !frame.empty())
      line->second = node_for(kLine, kNoRow, frame);
    if (line->second != kNoRow) own.nodes[kLine] = line->second;
  }
  // Operators that make no gradient carry the next one's number, so the last with a number counts.
  if (op.sequence != kNoPlace) forward_by_sequence[op.sequence] = row;
}

// Without a framework, the launch's time tells the marked range.
Row HostContext::span_of(const Work& work) const {
  return work.op != kNoRow ? work.op : mark_around_launch(work);
}

// torch_npu hands a range with a stream to its task queue, as it does the launches. Such a range is
// on the queue's thread, and so does not enclose the operators.
Row HostContext::range_on_queue(const Work& work) const {
  if (work.op == kNoRow || trace_.operators[work.op].thread == work.launch_thread) return kNoRow;
  const Row mark = mark_around_launch(work);
  return mark == kNoRow ? kNoRow : spans_[mark].nodes[kRange];
}

Row HostContext::mark_around_launch(const Work& work) const {
  if (work.launch_ns == kNoTime) return kNoRow;
  const auto marks = marks_.find(work.launch_thread);
  if (marks == marks_.end()) return kNoRow;
  const auto later = std::ranges::upper_bound(
      marks->second, work.launch_ns, {}, [&](Row row) { return trace_.operators[row].start_ns; });
  Row row = later == marks->second.begin() ? kNoRow : later[-1];
  while (row != kNoRow && trace_.operators[row].end_ns < work.launch_ns)
    row = spans_[row].enclosing;
  return row;
}

HostContext::Nodes HostContext::nodes_of(const Work& work) const {
  const Row span = span_of(work);
  Nodes nodes = span == kNoRow ? OfSpan().nodes : spans_[span].nodes;
  if (nodes[kRange] == kNoRow) nodes[kRange] = range_on_queue(work);
  return nodes;
}

Row HostContext::root_of(Row node) const {
  while (node != kNoRow && nodes_[node].parent != kNoRow) node = nodes_[node].parent;
  return node;
}

std::string HostContext::path_of(Row node) const {
  std::string path(nodes_[node].name);
  for (node = nodes_[node].parent; node != kNoRow; node = nodes_[node].parent)
    path = fmt::format("{}/{}", nodes_[node].name, path);
  return path;
}

AnswerTable HostContext::sum(size_t most_of_a_kind) const {
  struct Sum {
    uint64_t calls = 0, kernels = 0;
    std::array<double, 2> host_ns{}, device_ns{};  // Forward, and then backward.
    Interval first{};
    double weight() const { return device_ns[0] + device_ns[1] + (host_ns[0] + host_ns[1]) / 1e6; }
  };
  std::vector<Sum> sums(nodes_.size());
  const auto for_each_above = [&](const Nodes& innermost, auto visit) {
    for (Row node : innermost) {
      for (; node != kNoRow; node = nodes_[node].parent) visit(sums[node]);
    }
  };
  for (Row row = 0; row < spans_.size(); ++row) {
    const OperatorSpan& op = trace_.operators[row];
    const OfSpan& own = spans_[row];
    const auto ns = static_cast<double>(op.end_ns - op.start_ns);
    const auto add_call = [&](Row node) {
      if (sums[node].calls++ == 0) sums[node].first = {op.start_ns, op.end_ns};
      sums[node].host_ns[0] += ns;
    };
    const bool is_outermost = op.kind == SpanKind::kOperator &&
                              (op.parent == kNoRow || spans_[op.parent].opens != kNoRow);
    if (own.opens != kNoRow) {
      add_call(own.opens);
    } else if (is_outermost && own.is_backward) {
      for_each_above(own.nodes, [&](Sum& sum) { sum.host_ns[1] += ns; });
    } else if (is_outermost && own.nodes[kLine] != kNoRow) {
      add_call(own.nodes[kLine]);
    }
  }
  for (const Work& kernel : nodes_.empty() ? std::span<const Work>() : trace_.kernels) {
    const Row span = span_of(kernel);
    if (span == kNoRow) continue;
    const auto add_kernel = [&](Sum& sum) {
      ++sum.kernels;
      sum.device_ns[spans_[span].is_backward ? 1 : 0] += static_cast<double>(kernel.duration_ns());
    };
    for_each_above(spans_[span].nodes, add_kernel);
    // If both threads mark the same outermost range, the line above has counted the kernel there.
    if (const Row range = range_on_queue(kernel);
        root_of(range) != root_of(spans_[span].nodes[kRange]))
      for_each_above({kNoRow, range, kNoRow}, add_kernel);
  }
  // A parent weighs at least as much as its child, so the heaviest nodes still make a tree.
  Column<Row> rows =
      select_rows(0, nodes_.size(), [&](Row node) { return sums[node].weight() > 0; });
  std::ranges::stable_sort(rows, std::greater(), [&](Row node) { return sums[node].weight(); });
  std::array<size_t, 3> counts{};
  std::erase_if(rows, [&](Row node) { return ++counts[nodes_[node].kind] > most_of_a_kind; });
  std::vector<std::vector<Row>> ancestry(nodes_.size());
  for (const Row row : rows) {
    for (Row node = row; node != kNoRow && nodes_[node].kind != kLine; node = nodes_[node].parent)
      ancestry[row].insert(ancestry[row].begin(), node);
  }
  std::ranges::stable_sort(rows, {},
                           [&](Row node) { return std::tie(nodes_[node].kind, ancestry[node]); });

  AnswerTable table{{for_programs("kind", Unit::kWord), for_programs("name"), field("", "Name"),
                     for_programs("depth", Unit::kCount), field("calls", "Calls", Unit::kCount),
                     field("kernels", "Kernels", Unit::kCount),
                     field("forward_host_us", "Forward host", Unit::kTime),
                     field("forward_device_us", "Forward device", Unit::kTime),
                     field("backward_host_us", "Backward host", Unit::kTime),
                     field("backward_device_us", "Backward device", Unit::kTime)}};
  constexpr std::array<std::string_view, 3> kKindNames = {"module", "range", "line"};
  for (const Row row : rows) {
    const Node& node = nodes_[row];
    const Sum& sum = sums[row];
    std::string indented;
    for (uint32_t level = 0; level < node.depth; ++level) indented += "· ";
    AnswerRow& line =
        table.add({kKindNames[node.kind], path_of(row), indented + std::string(node.name),
                   node.depth, sum.calls, sum.kernels, sum.host_ns[0], sum.device_ns[0],
                   sum.host_ns[1], sum.device_ns[1]});
    for (const double ns : sum.device_ns)
      line.bar.push_back(std::min(0.99, share_of(ns, trace_.split.computing_ns)));
    if (sum.calls > 0) line.spot = {trace_.rank_or_device(), sum.first};
  }
  return table;
}

AnswerTable HostContext::fold_stacks() const {
  const auto frame = [&](StringId name) {
    return absl::StrReplaceAll(printable(trace_.strings.view(name)), {{";", ","}});
  };
  absl::flat_hash_map<std::pair<Row, StringId>, Row>
      chains;  // By the outer chain and the next name.
  std::vector<std::pair<Row, StringId>> links;
  const auto chain_of = [&](Row outer, StringId name) {
    const auto [found, is_new] = chains.try_emplace({outer, name}, links.size());
    if (is_new) links.emplace_back(outer, name);
    return found->second;
  };
  std::vector<Row> chain_of_span(spans_.size());
  for (Row row = 0; row < spans_.size(); ++row) {
    const Row outer = spans_[row].enclosing;
    chain_of_span[row] =
        chain_of(outer == kNoRow ? kNoRow : chain_of_span[outer], trace_.operators[row].name);
  }
  std::map<Row, std::pair<uint64_t, double>> sums;
  for (const Work& kernel : trace_.kernels) {
    const Row span = span_of(kernel);
    auto& [count, ns] =
        sums[chain_of(span == kNoRow ? kNoRow : chain_of_span[span], trace_.kind_of(kernel).type)];
    ++count;
    ns += static_cast<double>(kernel.duration_ns());
  }
  constexpr size_t kMaxFrames = 512;
  AnswerTable table{{field("stack", "Stack"), field("kernels", "Kernels", Unit::kCount),
                     field("device_us", "Device", Unit::kTime)}};
  for (const auto& [innermost, sum] : sums) {
    std::vector<std::string> frames;
    for (Row chain = innermost; chain != kNoRow && frames.size() < kMaxFrames;
         chain = links[chain].first)
      frames.push_back(frame(links[chain].second));
    table.add(
        {fmt::to_string(fmt::join(frames.rbegin(), frames.rend(), ";")), sum.first, sum.second});
  }
  return table;
}

}  // namespace npuprof::inline analyse
