#include "simulate/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "layout/graph_records.h"
#include "simulate/ai_cpu.h"
#include "simulate/collectives.h"
#include "simulate/kernels.h"
#include "simulate/marks.h"
#include "simulate/system.h"

namespace npuprof::simulate {
namespace {

constexpr int64_t kDataLoadingNs = 400'000;

// Runs `launch` inside the framework's operator for that work, on each of the ranks.
template <class Item, class Launch>
void in_operator(const Item& item, std::span<Rank* const> ranks, Launch launch) {
  for (Rank* rank : ranks) {
    if (rank->framework && rank->launches()) rank->framework->begin_operator(item);
  }
  launch();
  for (Rank* rank : ranks) {
    if (rank->framework && rank->launches()) rank->framework->end_operator();
  }
}

void run_in_group(const Collective& collective, const std::string& group,
                  std::span<Rank* const> members) {
  in_operator(collective, members, [&] { communicate(collective, group, members); });
}

}  // namespace

Cluster::Cluster(const Job& job, const std::filesystem::path& folder) : job_(job) {
  for (uint32_t id = 0; id < job.ranks; ++id) ranks_.emplace_back(job, id, folder);
}

void Cluster::run_step(uint32_t step) {
  // Prefill has other shapes each time, so servers make a graph of decoding alone.
  const bool is_eager = job_.execution == Execution::kEager || (job_.serves && !decodes(step));
  if (!is_eager && !std::exchange(has_model_, true)) prepare_model(step);
  const bool is_dynamic = !is_eager && job_.execution == Execution::kDynamicGraph;
  std::vector<OpenRange> ranges;
  for (Rank& rank : ranks_) {
    rank.step = step;
    if (rank.framework) rank.framework->begin_step(step);
    rank.memory.begin_step(rank.host_ns(), is_dynamic);
    const int64_t loading_ns = rank.host_ns();
    push_and_pop(rank, {loading_ns, rank.spend(kDataLoadingNs)}, "dataloader");
    if (job_.stalling_rank == rank.id() && step % job_.stall_every == 0)
      rank.stall(int64_t{job_.stall_us} * 1000);
    const int64_t copying_ns = rank.host_ns();
    rank.copy_to_device(Transformer(job_, 0, decodes(step)).token_ids().bytes());
    if (rank.framework) rank.framework->note_copy({copying_ns, rank.host_ns()});
    set_mark(rank, "input", "batch copied");
    if (is_dynamic) report_batch(rank.recorder, rank.host_ns(), step);
    ranges.push_back(start_range(rank));
  }
  if (is_eager) {
    run_eagerly(step);
  } else {
    execute_model(step);
  }
  for (Rank& rank : ranks_) {
    end_range(rank, ranges[rank.id()], "default", fmt::format("step {}", step));
    rank.synchronize();
    rank.memory.release_outputs(rank.host_ns());
    if (rank.framework) rank.framework->end_step(step);
  }
}

void Cluster::run_eagerly(uint32_t step) {
  for (Rank& rank : ranks_) {
    rank.truth.steps.push_back({rank.mark(Rank::kComputeStream, kStepStartTag, step, kNoModel), 0});
  }
  run_work(step);
  for (Rank& rank : ranks_) {
    rank.truth.steps.back().end_ns = rank.mark(Rank::kComputeStream, kStepEndTag, step, kNoModel);
  }
}

void Cluster::prepare_model(uint32_t step) {
  const auto for_all = [&](auto act) { std::for_each(ranks_.begin(), ranks_.end(), act); };
  const auto call = [&](std::string_view api) {
    for_all([&](Rank& rank) { rank.in_api(kAclRuntimeFamily, api, [] {}); });
  };
  const auto mark_load = [](Rank& rank) {
    rank.recorder.event(kModelLoad, rank.spend(50'000), kModelId, 0);
  };
  if (job_.execution == Execution::kReplay) {
    for_all([&](Rank& rank) { rank.recorder.pause(job_.captures_unrecorded); });
    call("aclmdlRICaptureBegin");
    begin_pass(Pass::kLaunchOnly, false);
    run_work(step);
    begin_pass(Pass::kLaunchAndRun, false);
    call("aclmdlRICaptureEnd");
    for_all([](Rank& rank) { rank.recorder.pause(false); });
    return;
  }
  for_all([&](Rank& rank) {
    rank.recorder.keep_records(true);
    mark_load(rank);
    rank.recorder.additional(kGraphName, rank.spend(1'000),
                             GraphName{rank.recorder.hash("transformer"), kModelId, kModelId});
  });
  if (job_.execution == Execution::kStaticGraph) {
    begin_pass(Pass::kLaunchOnly, true);
    for_all([](Rank& rank) {
      rank.recorder.additional(kLogicalStream, rank.spend(1'000),
                               LogicalStream{0, 1, {rank.device_stream(Rank::kComputeStream)}});
    });
    run_work(step);
    begin_pass(Pass::kLaunchAndRun, false);
    for_all([](Rank& rank) { rank.memory.allocate_planned(rank.spend(20'000)); });
  }
  for_all([&](Rank& rank) {
    mark_load(rank);
    rank.recorder.keep_records(false);
  });
}

void Cluster::execute_model(uint32_t step) {
  if (job_.execution == Execution::kReplay) {
    for (Rank& rank : ranks_) {
      rank.in_api(kAclRuntimeFamily, "aclmdlRIExecuteAsync", [&] { rank.start_model(); });
    }
    begin_pass(Pass::kRunOnly, false);
    run_work(step);
    begin_pass(Pass::kLaunchAndRun, false);
    return;
  }
  const bool is_static = job_.execution == Execution::kStaticGraph;
  for (Rank& rank : ranks_) {
    rank.recorder.event(kModelExecute, rank.spend(2'000), kModelId, iteration_of(step));
    if (is_static) rank.start_model();
  }
  begin_pass(is_static ? Pass::kRunOnly : Pass::kLaunchAndRun, true);
  run_work(step);
  begin_pass(Pass::kLaunchAndRun, false);
  for (Rank& rank : ranks_) {
    rank.recorder.event(kModelExecute, rank.spend(2'000), kModelId, iteration_of(step));
  }
}

void Cluster::begin_pass(Pass pass, bool is_in_graph) {
  for (Rank& rank : ranks_) rank.begin_pass(pass, is_in_graph);
}

// A pipeline sends all microbatches forward, and then all backward.
void Cluster::run_work(uint32_t step) {
  const uint32_t stages = job_.pipeline_parallel;
  const uint32_t microbatches = stages == 1 || job_.serves ? 1 : 2;
  const auto model = [&](uint32_t stage) { return Transformer(job_, stage, decodes(step)); };
  next_reduce_tag_ = kFirstReduceTag;
  for (const uint16_t tag : std::initializer_list<uint16_t>{kModelStartTag, kFirstFetchTag,
                                                            kFirstFetchTag + 1, kForwardStartTag}) {
    mark_graphs(tag, step);
  }
  for (uint32_t batch = 0; batch < microbatches; ++batch) {
    for (uint32_t stage = 0; stage < stages; ++stage) {
      run_stage(model(stage).forward(), stage, step);
      if (stage + 1 < stages) pass_on(model(stage).activations(), stage, stage + 1);
    }
  }
  for (uint32_t batch = 0; !job_.serves && batch < microbatches; ++batch) {
    for (uint32_t stage = stages; stage-- > 0;) {
      run_stage(model(stage).backward(batch + 1 == microbatches), stage, step);
      if (stage > 0) pass_on(model(stage).activations(), stage, stage - 1);
    }
  }
  mark_graphs(kBackwardEndTag, step);
  const auto await_data_group = [&] {
    if (job_.data_parallel() == 1) return;
    for (Rank& rank : ranks_) {
      rank.order_streams(stream_of(Collective::kDataGroup), Rank::kComputeStream);
    }
  };
  if (!job_.serves) {
    await_data_group();
    for (uint32_t stage = 0; stage < stages; ++stage) run_stage(model(stage).update(), stage, step);
    await_data_group();
    mark_graphs(kIterationEndTag, step);
  }
  mark_graphs(kModelEndTag, step);
}

// A compiler makes a kernel for each shape that it meets. Every so often one runs on a side stream.
void Cluster::diversify(Kernel& kernel) {
  constexpr uint32_t kFirstSideStream = 16, kKernelsPerTurn = 16;
  const uint32_t serial = kernels_so_far_++;
  kernel.variant = serial % job_.variants;
  kernel.inputs.front().shape.front() += kernel.variant % 256;
  kernel.inputs.front().shape.back() += kernel.variant / 256;
  if (job_.streams > 1 && serial % kKernelsPerTurn == 0)
    kernel.stream =
        static_cast<uint16_t>(kFirstSideStream + serial / kKernelsPerTurn % (job_.streams - 1));
}

void Cluster::run_stage(Work work, uint32_t stage, uint32_t step) {
  const uint32_t first = stage * job_.ranks_per_stage();
  for (auto& item : work) {
    if (auto* kernel = std::get_if<Kernel>(&item)) {
      diversify(*kernel);
      if (kernel->meets_stage) {
        std::vector<Rank*> members;
        for (uint32_t id = first; id < first + job_.ranks_per_stage(); ++id)
          members.push_back(&ranks_[id]);
        in_operator(*kernel, members, [&] { compute_together(*kernel, members); });
        continue;
      }
      for (uint32_t id = first; id < first + job_.ranks_per_stage(); ++id) {
        Rank& rank = ranks_[id];
        in_operator(*kernel, std::array{&rank}, [&] {
          if (kernel->stream != Rank::kComputeStream)
            rank.order_streams(Rank::kComputeStream, kernel->stream);
          compute(*kernel, rank);
          if (kernel->stream != Rank::kComputeStream)
            rank.order_streams(kernel->stream, Rank::kComputeStream);
        });
      }
      continue;
    }
    const auto& collective = std::get<Collective>(item);
    const bool reduces_gradients = collective.kind == Collective::kReduceScatter;
    if (reduces_gradients) mark_graph(stream_of(collective.group), next_reduce_tag_++, step, stage);
    run_collective(collective, stage);
    if (reduces_gradients) mark_graph(stream_of(collective.group), next_reduce_tag_++, step, stage);
  }
}

void Cluster::run_collective(const Collective& collective, uint32_t stage) {
  const bool in_tensor_group = collective.group == Collective::kTensorGroup;
  const uint32_t size = in_tensor_group ? job_.tensor_parallel : job_.data_parallel();
  const uint32_t stride = in_tensor_group ? 1 : job_.tensor_parallel;
  for (uint32_t group = 0; group < job_.ranks_per_stage() / size; ++group) {
    const uint32_t first = stage * job_.ranks_per_stage() + group * (in_tensor_group ? size : 1);
    std::vector<Rank*> members;
    for (uint32_t index = 0; index < size; ++index) {
      members.push_back(&ranks_[first + index * stride]);
    }
    run_in_group(collective, fmt::format("{}_group_{}", in_tensor_group ? "tensor" : "data", first),
                 members);
  }
}

void Cluster::pass_on(const Tensor& data, uint32_t from_stage, uint32_t to_stage) {
  const uint32_t count = job_.ranks_per_stage();
  for (uint32_t index = 0; index < count; ++index) {
    const std::array members = {&ranks_[from_stage * count + index],
                                &ranks_[to_stage * count + index]};
    run_in_group({Collective::kSend, Collective::kPipeline, data},
                 fmt::format("pipeline_group_{}", index), members);
  }
}

// Only the graph engine marks the parts of an iteration.
void Cluster::mark_graph(uint16_t stream, uint16_t tag, uint32_t step, uint32_t stage) {
  for (uint32_t index = 0; index < job_.ranks_per_stage(); ++index) {
    Rank& rank = ranks_[stage * job_.ranks_per_stage() + index];
    if (!rank.is_in_graph()) return;
    if (stream != Rank::kComputeStream && tag % 2 == 0)
      rank.order_streams(Rank::kComputeStream, stream);
    const int64_t ns = rank.mark(stream, tag, iteration_of(step), kModelId);
    if (!rank.runs()) continue;
    if (tag == kModelStartTag) rank.truth.steps.push_back({ns, 0});
    if (tag == (job_.serves ? kModelEndTag : kIterationEndTag)) rank.truth.steps.back().end_ns = ns;
  }
}

void Cluster::mark_graphs(uint16_t tag, uint32_t step) {
  for (uint32_t stage = 0; stage < job_.pipeline_parallel; ++stage) {
    mark_graph(Rank::kComputeStream, tag, step, stage);
  }
}

void Cluster::finish() {
  for (Rank& rank : ranks_) {
    rank.memory.sample_until(rank.host_ns());
    const int64_t end_ns = (rank.host_ns() / 1'000'000 + 2) * 1'000'000;
    if (rank.framework) rank.framework->finish(end_ns);
    if (job_.samples_cores) sample_cores(rank, end_ns);
    if (job_.samples_system) {
      sample_device(rank, end_ns);
      sample_processors(rank, end_ns);
    }
    rank.recorder.finish(end_ns);
  }
}

}  // namespace npuprof::simulate
