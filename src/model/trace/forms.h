// Presents a trace as tables and as a timeline. Neither may outlive the trace.
#pragma once

#include <span>
#include <vector>

#include "base/say.h"
#include "model/layer.h"
#include "model/table.h"
#include "model/trace/trace.h"

namespace npuprof::inline model {

struct TraceTable {
  std::string_view name;
  Table (*make)(const Trace&);
  bool is_of_device = true;  // Otherwise all devices of a process have the same rows.
};
std::span<const TraceTable> trace_tables();

std::vector<Layer> trace_layers(const Trace& trace);

// A process id of its own for each layer of each device.
inline int64_t layer_pid(uint32_t sort_index, uint32_t device) {
  return int64_t{device} * 1000 + sort_index + 1;
}

inline std::string_view name_of(std::optional<Pipe> pipe) {
  return pipe ? kPipeNames[static_cast<size_t>(*pipe)].view() : "";
}

inline Text name_of(StepPhase phase) {
  constexpr std::array<Text, 3> kNames = {"", to_say("prefill"), to_say("decode")};
  return kNames[static_cast<size_t>(phase)];
}

inline Text name_of(TrainingPass pass) {
  constexpr std::array<Text, 4> kNames = {"", to_say("forward"), to_say("backward"),
                                          to_say("optimizer")};
  return kNames[static_cast<size_t>(pass)];
}

// Returns the list without the vendor's quotes, line breaks and trailing semicolons. It is empty if
// the list was not recorded.
std::string tidy_list(const Trace& trace, StringId list);

}  // namespace npuprof::inline model
