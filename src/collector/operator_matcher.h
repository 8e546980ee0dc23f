// Names the runs of loaded models' operators while the job runs, for subscriptions.
//
// A device's log has only a stream and a task id. The runtime's track of that task has a thread and
// a time; the launch call around that time holds the operator's records, and the load call around
// it names the model. All of these are reported once, as the model is loaded or as recording
// starts, and in no fixed order with the logs. So a run waits until its records are there.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "layout/device_records.h"
#include "layout/host_records.h"

namespace npuprof::collector {

struct OperatorRun {
  uint32_t model;
  uint32_t flag;  // An aclprofSubscribeOpFlag.
  uint32_t subtask_thread;
  uint64_t name, type;  // Hashes.
  uint64_t start_ticks, end_ticks;
};

class OperatorMatcher {
 public:
  // The hashes of the type of a graph of subtasks, and of what a whole run of a model is called.
  struct Hashes {
    uint64_t subgraph_type, model_run_name, model_run_type;
  };

  explicit OperatorMatcher(Hashes hashes) : hashes_(hashes) {}

  // Whole records of the stream with that path in a capture.
  void take(std::string_view path, std::string_view bytes);
  // The runs that can be named by now, each once.
  std::vector<OperatorRun> match();
  // The graph engine's graph that the model was compiled from, if that has been reported.
  std::optional<uint32_t> graph_of(uint32_t model) const;

 private:
  using Place = std::pair<uint32_t, uint64_t>;  // A thread, and a time on the host.
  struct Call {
    uint64_t begin_ticks, item;
  };
  using Calls = std::map<Place, Call>;  // By their ends.
  struct Launch {
    Place place;
    bool is_of_model;
  };
  struct Subtask {
    uint64_t name;
    uint32_t context;
    bool has_seen_pruning = false;
  };
  struct Run {
    uint32_t device;
    TaskLogRecord end;
    uint64_t start_ticks;
  };

  void take_from_host(std::string_view name, std::string_view bytes);
  void take_call(const ApiRecord& record);
  void take_log(uint32_t device, const TaskLogRecord& log);
  void take_step_mark(uint32_t device, const SchedulerRecord& record);
  // False if the run has to wait.
  bool settle(const Run& run);
  void prune_subtasks();

  const Hashes hashes_;
  bool has_expanded_streams_ = false;
  std::map<std::tuple<uint32_t, uint16_t, uint16_t>, Launch> launches_;  // Device, stream, task.
  Calls loads_, nodes_;
  std::map<uint32_t, uint32_t> graphs_;                           // By model.
  std::map<std::pair<uint32_t, uint64_t>, uint64_t> open_loads_;  // By thread and model.
  std::multimap<Place, NodeBasicInfo> operators_;
  std::multimap<Place, Subtask> subtasks_;
  size_t subtasks_after_pruning_ = 0;

  // By device, ids, and a subtask's context and thread.
  std::map<std::tuple<uint32_t, uint32_t, int, int>, uint64_t> starts_;
  std::map<std::pair<uint32_t, uint64_t>, uint64_t> model_starts_;  // By device and model.
  std::deque<Run> waiting_;
  size_t tried_ = 0;  // These first ones need news of a model.
  std::vector<OperatorRun> named_;
};

}  // namespace npuprof::collector
