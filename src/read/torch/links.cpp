#include "read/torch/links.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace npuprof::torch {
namespace {

void add(DeviceTime part, DeviceTime& sum) {
  add_duration(sum.all_ns, part.all_ns);
  add_duration(sum.cube_ns, part.cube_ns);
}

// A step's span on the device is that of its first and its last launch.
struct StepLaunches {
  bool has_any = false;
  std::pair<int64_t, int64_t> first{INT64_MAX, 0}, last{INT64_MIN, 0};  // Order, then time.
};

class Linker {
 public:
  Linker(const HostTrace& trace, const OperatorTree& tree) : trace_(trace), tree_(tree) {}

  Links link(const Profile* profile) && {
    if (trace_.operators.empty()) return {};
    links_.times.resize(trace_.operators.size());
    find_steps();
    if (profile != nullptr) links_.kernels = launched_kernels(*profile, profile->dialect.timeline);
    links_.has_launches = !links_.kernels.empty();
    if (trace_.dequeues.empty() && is_launched_elsewhere()) {
      links_.lacks_queue_marks = true;
      for (const LaunchedKernel& kernel : links_.kernels)
        add_to_step(kernel, tree_.at(kernel.launch_ns), kernel.launch_ns);
    } else if (trace_.dequeues.empty()) {
      for (const LaunchedKernel& kernel : links_.kernels)
        keep(kernel, tree_.at(kernel.launch_ns), kernel.launch_ns);
    } else {
      link_through_queue();
    }
    links_.kernels.resize(links_.operator_of_kernel.size());
    sum_up();
    if (!links_.kernels.empty() || links_.lacks_queue_marks) span_steps();
    return std::move(links_);
  }

 private:
  void find_steps() {
    const std::vector<uint8_t> is_step_kind = kinds_where(trace_, is_step);
    step_of_.resize(trace_.operators.size());
    for (Row op = 0; op < step_of_.size(); ++op) {
      const OperatorCall& call = trace_.operators[op];
      if (is_step_kind[call.kind] == 0) {
        step_of_[op] = tree_.parent(op) == kNoRow ? kNoRow : step_of_[tree_.parent(op)];
        continue;
      }
      const std::string_view name = trace_.name_of(op);
      step_of_[op] = static_cast<Row>(links_.host_steps.size());
      links_.host_steps.push_back({std::string(name.substr(name.rfind('#') + 1)), call.start_ns,
                                   call.end_ns, call.start_ns});
    }
    launches_.resize(links_.host_steps.size());
  }

  // With the queue on, a few calls still launch from the operators' own threads. With it off, a few
  // may come from threads that were not profiled. So the majority decides.
  bool is_launched_elsewhere() const {
    absl::flat_hash_set<uint32_t> threads;
    for (const OperatorCall& call : trace_.operators) threads.insert(call.thread);
    size_t elsewhere = 0;
    for (const LaunchedKernel& kernel : links_.kernels) {
      if (!threads.contains(kernel.launch_thread)) ++elsewhere;
    }
    return elsewhere * 2 > links_.kernels.size();
  }

  void link_through_queue() {
    Column<Row> owners(trace_.enqueues.size(), kNoRow);
    for (Row row = 0; row < owners.size(); ++row) {
      const QueueSpan& enqueue = trace_.enqueues[row];
      const Row op = tree_.at(enqueue.start_ns);
      if (op == kNoRow || trace_.operators[op].thread != enqueue.thread) continue;
      owners[row] = op;
      if (step_of_[op] != kNoRow) launches_[step_of_[op]].has_any = true;
    }
    auto dequeue = trace_.dequeues.begin();
    for (const LaunchedKernel& kernel : links_.kernels) {
      while (dequeue != trace_.dequeues.end() && dequeue->end_ns < kernel.launch_ns) ++dequeue;
      if (dequeue == trace_.dequeues.end()) break;
      if (dequeue->start_ns > kernel.launch_ns || dequeue->enqueue == kNoRow) continue;
      keep(kernel, owners[dequeue->enqueue], dequeue->correlation);
    }
  }

  // Moves the kernel up behind those kept so far.
  void keep(LaunchedKernel kernel, Row op, int64_t order) {
    if (op == kNoRow) return;
    links_.kernels[links_.operator_of_kernel.size()] = kernel;
    links_.operator_of_kernel.push_back(op);
    add({kernel.duration_ns, kernel.is_on_cube_core ? kernel.duration_ns : 0},
        links_.times[op].own);
    add_to_step(kernel, op, order);
  }

  void add_to_step(const LaunchedKernel& kernel, Row op, int64_t order) {
    if (op == kNoRow || step_of_[op] == kNoRow) return;
    StepLaunches& step = launches_[step_of_[op]];
    step.has_any = true;
    step.first = std::min(step.first, {order, kernel.start_ns});
    step.last = std::max(step.last, {order, kernel.end_ns()});
  }

  void sum_up() {
    for (auto op = static_cast<Row>(links_.times.size()); op-- > 0;) {
      OperatorTimes& times = links_.times[op];
      add(times.own, times.total);
      if (tree_.parent(op) == kNoRow) continue;
      OperatorTimes& above = links_.times[tree_.parent(op)];
      add(times.total, above.total);
      add_duration(above.children_ns, trace_.operators[op].end_ns - trace_.operators[op].start_ns);
    }
  }

  void span_steps() {
    for (size_t index = 0; index < launches_.size(); ++index) {
      const StepLaunches& launches = launches_[index];
      if (!launches.has_any) continue;
      Step& step = links_.steps.emplace_back(links_.host_steps[index]);
      if (launches.first.first == INT64_MAX) continue;
      step.start_ns = launches.first.second;
      step.end_ns = std::max(step.end_ns, launches.last.second);
    }
  }

  const HostTrace& trace_;
  const OperatorTree& tree_;
  Links links_;
  Column<Row> step_of_;
  std::vector<StepLaunches> launches_;  // Indexed like the host's steps.
};

}  // namespace

Links link(const HostTrace& trace, const OperatorTree& tree, const Profile* profile) {
  return Linker(trace, tree).link(profile);
}

Column<GradientPair> pair_gradients(const HostTrace& trace, LastTo last) {
  const Column<OperatorCall>& operators = trace.operators;
  const auto time_of = [&](Row op) {
    return last == LastTo::kStart ? operators[op].start_ns : operators[op].end_ns;
  };
  absl::flat_hash_map<int64_t, Row> pair_of_sequence;
  Column<GradientPair> pairs;
  for (Row op = 0; op < operators.size(); ++op) {
    if (operators[op].sequence < 0) continue;
    const auto [found, is_new] =
        pair_of_sequence.try_emplace(operators[op].sequence, static_cast<Row>(pairs.size()));
    if (is_new) pairs.push_back({kNoRow, kNoRow});
    GradientPair& pair = pairs[found->second];
    Row& side = operators[op].forward_thread == 0 ? pair.forward : pair.backward;
    if (side == kNoRow || time_of(side) < time_of(op)) side = op;
  }
  std::erase_if(pairs, [](const GradientPair& pair) {
    return pair.forward == kNoRow || pair.backward == kNoRow;
  });
  return pairs;
}

}  // namespace npuprof::torch
