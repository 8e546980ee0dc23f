// What MindSpore samples of its data pipeline. Each parser throws an InputError with the cause.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npuprof::mindspore {

struct PipelineOperation {
  std::string type;
  int64_t workers = 0;
  // An operation that runs inside its parent has no queue.
  std::optional<int64_t> queue_length;
  std::vector<int64_t> queue_sizes;
  std::vector<uint32_t> children;
  std::optional<uint32_t> parent;
};

struct Pipeline {
  int64_t sampling_interval_ms = 0;
  std::vector<PipelineOperation> operations;  // By id. They form a tree, whose root is the first.
};

Pipeline parse_pipeline(std::string_view json);

// Each operation's average use of the CPU in percent, by id.
std::vector<double> parse_cpu_use(std::string_view json);

// The trace of batches on their way to the device's queue, or else to an iterator.
class BatchTrace {
 public:
  enum Phase : uint8_t { kPipeline, kPush, kBatch };

  explicit BatchTrace(bool is_of_device_queue) : is_of_device_queue_(is_of_device_queue) {}
  // False for a line that makes no sense.
  bool add_line(std::string_view line);
  std::optional<double> average_ms(Phase phase) const;

 private:
  struct Total {
    double ms = 0;
    uint64_t count = 0;
  };

  bool is_of_device_queue_;
  int64_t previous_ms_ = 0;
  std::array<Total, 3> totals_;
};

}  // namespace npuprof::mindspore
