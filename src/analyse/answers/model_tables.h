// The tables that show a job's steps and its model's layers.
#pragma once

#include "analyse/fusion/matches.h"
#include "model/answer_table.h"
#include "model/trace/trace.h"

namespace npuprof::inline analyse {

// These give any table the fields and values of a time split. The bar is a share of `longest_ns`.
void add_split_fields(std::vector<Field>& fields);
void add_split(const TimeSplit& split, double longest_ns, AnswerRow& row, double steps = 1);

AnswerTable step_table(const Trace& trace, size_t most);
// The mean step of each phase. It has no rows unless the steps have phases.
AnswerTable phase_table(const Trace& trace);

// One row for each kind of layer. A layer's forward and backward kernels are one kind.
AnswerTable layer_kind_table(const Trace& trace);
// Each kernel of each kind of layer, with its time over all layers and steps.
AnswerTable typical_layer_table(const Trace& trace, std::span<const Matches> fusible);
// The kernels that are in no layer, by type. It has no rows unless there are layers.
AnswerTable outside_layers_table(const Trace& trace, size_t most);

// One pass through one layer.
struct LayerPass {
  Interval span;
  KernelPlace place;
  uint32_t kernels = 0;
  int64_t computing_ns = 0;
};
Column<LayerPass> list_layer_passes(const Trace& trace);

}  // namespace npuprof::inline analyse
