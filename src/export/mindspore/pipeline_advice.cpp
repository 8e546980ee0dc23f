#include "export/mindspore/pipeline_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace npuprof::mindspore {
namespace {

// All in percent.
constexpr double kBusyWorker = 75;
constexpr double kIdleWorker = 20;
constexpr double kStarvedSourceQueue = 50;
constexpr double kOftenEmpty = 60;
constexpr double kQueueImbalance = 50;
constexpr double kStarvedInputQueue = 10;

constexpr std::string_view kDeviceQueue = "DeviceQueue";

bool has_one_thread(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"Barrier", "Concat", "EpochCtrl", "Rename", "Repeat", "Shuffle", "Skip", "Take", "Zip"});
  return std::find(kNames.begin(), kNames.end(), name) != kNames.end();
}

class Adviser {
 public:
  Adviser(const Pipeline& pipeline, const std::vector<OperationLoad>& loads)
      : operations_(pipeline.operations), loads_(loads) {}

  PipelineAdvice advise() && {
    for (size_t id = 0; id < loads_.size(); ++id) {
      if (has_one_thread(loads_[id].name)) continue;
      judge_cpu(id);
      if (loads_[id].name != "Batch") judge_queues(id);
      // The one nearest to the device counts.
      if (advice_.bottleneck.empty() && loads_[id].name != kDeviceQueue) judge_as_bottleneck(id);
    }
    return std::move(advice_);
  }

 private:
  // The first operation below that has a queue.
  const OperationLoad* input_of(size_t id) const {
    while (!operations_[id].children.empty()) {
      id = operations_[id].children.front();
      if (loads_[id].queue) return &loads_[id];
    }
    return nullptr;
  }

  double cpu_percent(size_t id) const { return loads_[id].cpu_percent_per_worker.value_or(0); }

  std::string ask_for_workers(size_t id) const {
    return fmt::format("{}: each worker takes {}% of a CPU; try num_parallel_workers above {}.",
                       loads_[id].label, cpu_percent(id), operations_[id].workers);
  }

  void judge_cpu(size_t id) {
    if (cpu_percent(id) > kBusyWorker) {
      advice_.on_cpu.push_back(ask_for_workers(id));
    } else if (cpu_percent(id) < kIdleWorker && operations_[id].workers > 1) {
      advice_.on_cpu.push_back(
          fmt::format("{}: each worker takes only {}% of a CPU; fewer than {} may do.",
                      loads_[id].label, cpu_percent(id), operations_[id].workers));
    }
  }

  void judge_queues(size_t id) {
    const OperationLoad& load = loads_[id];
    const OperationLoad* input = input_of(id);
    if (input == nullptr) {
      if (!load.queue || load.queue->used_percent >= kStarvedSourceQueue) return;
      advice_.on_queues.push_back(fmt::format(
          "{}: this source fills only {}% of its queue; try num_parallel_workers above {}.",
          load.label, load.queue->used_percent, operations_[id].workers));
      return;
    }
    const OperationLoad::Queue incoming = input->queue.value_or(OperationLoad::Queue{});
    if (load.name == kDeviceQueue) {
      if (incoming.empty_percent <= kOftenEmpty) return;
      advice_.on_queues.push_back(
          fmt::format("{}: no batch is ready in {}% of the samples, so the device waits for data.",
                      load.label, incoming.empty_percent));
    } else if (load.queue && incoming.used_percent - load.queue->used_percent > kQueueImbalance) {
      advice_.on_queues.push_back(fmt::format(
          "{}: its input queue is {}% full and its own only {}%, so it lags behind {}; try more "
          "workers or a larger prefetch_size.",
          load.label, incoming.used_percent, load.queue->used_percent, input->label));
    }
  }

  void judge_as_bottleneck(size_t id) {
    const OperationLoad& load = loads_[id];
    if (cpu_percent(id) > kBusyWorker) {
      advice_.bottleneck = load.label;
      advice_.remedy = ask_for_workers(id);
      return;
    }
    const OperationLoad* input = input_of(id);
    if (cpu_percent(id) >= kIdleWorker || input == nullptr) return;
    const double incoming = input->queue.value_or(OperationLoad::Queue{}).used_percent;
    if (incoming < kStarvedInputQueue ||
        (load.queue && load.queue->used_percent - incoming > kQueueImbalance)) {
      advice_.bottleneck = load.label;
      advice_.remedy = fmt::format(
          "{}: each worker takes only {}% of a CPU and waits for input; try a larger "
          "prefetch_size.",
          load.label, cpu_percent(id));
    }
  }

  const std::vector<PipelineOperation>& operations_;
  const std::vector<OperationLoad>& loads_;
  PipelineAdvice advice_;
};

}  // namespace

PipelineAdvice advise(const Pipeline& pipeline, const std::vector<OperationLoad>& loads) {
  return Adviser(pipeline, loads).advise();
}

}  // namespace npuprof::mindspore
