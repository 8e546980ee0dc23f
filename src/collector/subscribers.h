// Takes the place of a capture's files in a subscription: it writes a description of each run of
// an operator to the descriptor that was given for its model. For the writer's thread.
#pragma once

#include <map>
#include <string>

#include "collector/journal.h"
#include "collector/operator_matcher.h"
#include "collector/streams.h"

namespace npuprof::collector {

// Only the aclprofGetOp calls of this process read it.
struct OperatorDescription {
  static constexpr uint32_t kMagic = 0x4F504453;
  uint32_t magic, model, flag, subtask_thread;
  uint64_t name, type;
  uint64_t start_ns, end_ns;  // On the device's clock.
};

class Subscribers {
 public:
  struct Subscriber {
    int descriptor;
    int64_t timer_khz;  // Of the model's device.
    bool is_graph;      // Its id is that of a graph, and it gets the runs of all of its models.
  };

  explicit Subscribers(Journal& journal);

  void add(uint32_t model, Subscriber subscriber) { by_model_[model] = subscriber; }
  // These two wait for a reader that is behind, as long as it goes on reading.
  void remove(uint32_t model);
  void remove_all();
  void take(const Stream& stream) { matcher_.take(stream.path, stream.bytes); }
  // Writes what the readers have room for, and keeps the rest.
  void end_round();

 private:
  void send(int descriptor, int patience_ms);
  void drop_backlog(int descriptor, const std::string& reason);

  Journal& journal_;
  OperatorMatcher matcher_;
  std::map<uint32_t, Subscriber> by_model_;
  std::map<int, std::string> backlogs_;  // By descriptor.
};

}  // namespace npuprof::collector
