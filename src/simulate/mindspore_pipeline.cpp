#include "simulate/mindspore_pipeline.h"

#include <fmt/format.h>

#include <array>
#include <string>
#include <vector>

#include "layout/mindspore_records.h"
#include "simulate/slice_writer.h"

namespace npuprof::simulate {
namespace {

constexpr int kSamples = 12;
constexpr int kIntervalMs = 1000;
constexpr int kDeviceQueueLength = 100;

// Each feeds the one before it. Without a queue length, it has no queue that is sampled.
struct Operation {
  std::string_view type;
  int workers, queue_length, cpu_percent;
};
constexpr auto kPipeline = std::to_array<Operation>({{"DataQueueOp", 1, 0, 24},
                                                     {"EpochCtrlOp", 0, 0, 0},
                                                     {"BatchOp", 2, 16, 90},
                                                     {"MapOp", 4, 64, 220},
                                                     {"MindRecordOp", 2, 32, 70}});

// Up to a fifth below the typical value.
std::string samples(int typical, int salt) {
  std::vector<int> values(kSamples);
  for (int index = 0; index < kSamples; ++index) {
    values[index] = typical - (index * 7 + salt) % (typical / 5 + 1);
  }
  return fmt::format("[{}]", fmt::join(values, ","));
}

}  // namespace

void write_pipeline_samples(Rank& rank, std::span<const int64_t> batch_times_ns,
                            const std::filesystem::path& folder) {
  std::vector<std::string> queues;
  std::vector<std::string> loads = {
      fmt::format(R"({{"metrics":{{"sys_utilization":{0},"user_utilization":{0}}},"op_id":-1}})",
                  samples(10, 0))};
  for (size_t id = 0; id < kPipeline.size(); ++id) {
    const auto& [type, workers, length, cpu_percent] = kPipeline[id];
    const auto salt = static_cast<int>(id + rank.id());
    queues.push_back(
        fmt::format(R"({{{}"metrics":{},"num_workers":{},"op_id":{},"op_type":"{}"}})",
                    id + 1 < kPipeline.size() ? fmt::format(R"("children":[{}],)", id + 1) : "",
                    length == 0 ? "null"
                                : fmt::format(R"({{"output_queue":{{"length":{},"size":{}}}}})",
                                              length, samples(length, salt)),
                    workers, id, type));
    loads.push_back(
        fmt::format(R"({{"metrics":{{"sys_utilization":{},"user_utilization":{}}},"op_id":{}}})",
                    samples(cpu_percent / 8, salt), samples(cpu_percent, salt), id));
  }
  append_to_file(folder / fmt::format(mindspore::kPipelineFile, rank.id()),
                 fmt::format(R"({{"op_info":[{}],"sampling_interval":{}}})", fmt::join(queues, ","),
                             kIntervalMs));
  append_to_file(folder / fmt::format(mindspore::kPipelineCpuFile, rank.id()),
                 fmt::format(R"({{"cpu_processor_num":192,"op_info":[{}],"sampling_interval":{}}})",
                             fmt::join(loads, ","), kIntervalMs));
  std::string trace;
  for (size_t batch = 1; batch <= batch_times_ns.size(); ++batch) {
    const size_t pipeline_ms = 2 + batch % 3;
    const size_t push_ms = batch % 2;
    trace +=
        fmt::format("0 1 {0} {2} {1}\n0 2 {0} {3} {1}\n0 0 {0} {4} {1}\n1 {5} {0} {6} {1}\n", batch,
                    rank.recorder.machine().wall_ns(batch_times_ns[batch - 1]) / 1'000'000, push_ms,
                    pipeline_ms + push_ms, pipeline_ms, kDeviceQueueLength, batch % 5);
  }
  append_to_file(folder / fmt::format(mindspore::kDeviceQueueFile, rank.id()), trace);
}

}  // namespace npuprof::simulate
