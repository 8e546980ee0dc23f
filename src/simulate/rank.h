// One rank: a host thread that launches tasks, and a device whose streams run them in order.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "layout/graph_records.h"
#include "simulate/framework_writer.h"
#include "simulate/job.h"
#include "simulate/memory.h"
#include "simulate/record_types.h"
#include "simulate/recorder.h"

namespace npuprof::simulate {

inline constexpr uint32_t kModelId = 1;
inline constexpr uint32_t kNoModel = UINT32_MAX;

// A graph is launched in one pass over the job's work, and run in later ones.
enum class Pass : uint8_t { kLaunchAndRun, kLaunchOnly, kRunOnly };

// A launched task.
struct Ticket {
  TaskIds ids;
  int64_t launched_ns;
  bool follows_flip = false;
  uint16_t flips = 0;
};

// What a launch says of its kernel.
struct LaunchedKernel {
  uint64_t name = 0;
  // Only in the longer records: blocks, argument bytes and partner ratio, or SimtDimensions.
  std::array<uint16_t, 8> sizes{};
};

// What really happened, counted as it is simulated.
struct Truth {
  struct Total {
    uint64_t count = 0;
    int64_t ns = 0;
  };
  std::map<std::string, Total> kernels, collectives;  // By operator type.
  std::map<std::string, Total> fused_collectives;     // By the type of their AI CPU kernel.
  uint64_t copied_bytes = 0;
  std::map<uint32_t, uint64_t> transferred_bytes;  // By the other rank.
  std::vector<Span> steps, stalls;
};

class Rank {
 public:
  // Streams are counted from 0 here; the device has other numbers for them.
  static constexpr uint16_t kComputeStream = 0;

  Rank(const Job& job, uint32_t id, const std::filesystem::path& folder);

  const Job& job() const { return job_; }
  uint32_t id() const { return recorder.machine().rank(); }
  bool launches() const { return pass_ != Pass::kRunOnly; }
  bool runs() const { return pass_ != Pass::kLaunchOnly; }
  // Operators are nodes of the graph engine's graph, and have no API calls of their own.
  bool is_in_graph() const { return is_in_graph_; }
  bool is_capturing() const { return pass_ == Pass::kLaunchOnly && !is_in_graph_; }
  void begin_pass(Pass pass, bool is_in_graph);
  uint16_t device_stream(uint16_t stream) const;

  // About `typical_ns`, in whole ticks.
  int64_t vary(int64_t typical_ns);
  int64_t host_ns() const { return host_ns_; }
  // The host works for about that long. Returns its time after.
  int64_t spend(int64_t typical_ns) { return host_ns_ += vary(typical_ns); }
  void stall(int64_t ns);
  // Runs `body` inside a host call, unless nothing is launched in this pass.
  template <class Body>
  void in_call(const RecordType& type, uint64_t item, Body body) {
    if (!launches()) return body();
    const int64_t start_ns = spend(300);
    spend(1'200);
    body();
    recorder.call(type, {start_ns, spend(900)}, item);
  }
  // Likewise, for the API call that a graph's nodes do without.
  template <class Body>
  void in_api(uint32_t family, std::string_view name, Body body) {
    if (is_in_graph_ || !launches()) return body();
    in_call(recorder.acl_api(family, name), 0, body);
  }

  // In a pass that only runs, this gives the ticket of the same launch in the model.
  Ticket launch(uint16_t stream, const RecordType& type, const LaunchedKernel& kernel = {});
  // The AI CPU hands a task over at that time, unknown to the host.
  Ticket queue_on_device(uint16_t stream, int64_t ns);
  // When the task can start. The stream is then taken until `occupy` says.
  int64_t start_of(const Ticket& ticket);
  void occupy(const Ticket& ticket, uint8_t entry_type, Span span);
  // Runs a task that needs no other rank, and returns when it ran.
  Span run(const Ticket& ticket, uint8_t entry_type, int64_t typical_ns, int64_t least_end_ns = 0);

  // What follows on `waiting` starts after all that has been launched on `awaited`.
  void order_streams(uint16_t awaited, uint16_t waiting);
  // Describes the copy that was launched last.
  void report_copy(uint64_t bytes, bool is_from_host);
  void copy_to_device(uint64_t bytes);
  // Returns when the mark was passed, in a pass that runs.
  int64_t mark(uint16_t stream, uint16_t tag, uint64_t index, uint64_t model);
  void start_model();
  void synchronize();

  Recorder recorder;
  Memory memory;
  std::unique_ptr<FrameworkWriter> framework;  // Null without one.
  Truth truth;
  uint32_t step = 0;
  uint64_t next_mark_id = 1;
  std::set<std::string> announced_groups;

 private:
  struct Stream {
    uint16_t next_task = 0, flips = 0;
    int64_t free_ns = 0;
  };

  void track(TaskIds ids, uint16_t flips, const RecordType& type, const LaunchedKernel& kernel);

  const Job& job_;
  std::mt19937_64 random_;
  Pass pass_ = Pass::kLaunchAndRun;
  bool is_in_graph_ = false;
  int64_t host_ns_ = 1'000'000, model_start_ns_ = 0;
  absl::flat_hash_map<uint16_t, Stream> streams_;  // By the device's number.
  std::vector<StreamCapture> open_captures_;
  std::vector<Ticket> model_;
  size_t next_in_model_ = 0;
};

}  // namespace npuprof::simulate
