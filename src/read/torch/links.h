// Joins kernels to operators and steps.
//
// With the task queue on, a launch belongs to the dequeue that it lies in, that to the enqueue with
// the same correlation id, and that to the innermost operator around it. With the queue off, it
// belongs to the innermost operator around the launch itself. If the queue was on but its marks
// were not recorded, that operator would be a wrong guess, so kernels are joined only to steps.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "layout/tlv.h"
#include "read/framework/steps.h"
#include "read/link/launched_kernels.h"
#include "read/torch/host_trace.h"
#include "read/torch/operator_tree.h"

namespace npuprof::torch {

inline bool is_step(std::string_view name) {
  return name.find(kStepPrefix) != std::string_view::npos;
}

struct DeviceTime {
  int64_t all_ns = 0, cube_ns = 0;
};

struct OperatorTimes {
  int64_t children_ns = 0;  // On the host.
  DeviceTime own, total;
};

struct Links {
  bool has_launches = false;  // With an operator or without.
  // Most kernels were launched by a thread without operators, and no queue marks say for which.
  bool lacks_queue_marks = false;
  Column<LaunchedKernel> kernels;  // Only those that have an operator.
  Column<Row> operator_of_kernel;
  Column<OperatorTimes> times;  // Indexed like the operators.
  // The program's steps with their spans on the host.
  std::vector<Step> host_steps;
  // Those that launched anything, from their first kernel until both host and device are done.
  std::vector<Step> steps;
};

// The profile may be null.
Links link(const HostTrace& trace, const OperatorTree& tree, const Profile* profile);

// A forward operator and a backward one with the same sequence number.
struct GradientPair {
  Row forward, backward;
};

// Of several operators on one side, the timeline takes the last to start, and the database the last
// to end.
enum class LastTo : uint8_t { kStart, kEnd };
Column<GradientPair> pair_gradients(const HostTrace& trace, LastTo last);

}  // namespace npuprof::torch
