#include "read/link/graphs.h"

#include <fmt/format.h>

#include <algorithm>

namespace npuprof::inline read {
namespace {

void link_fusions(const HostData& host, Names& names, Profile& profile) {
  // Both lists are in time order, and of nested model calls only the outermost counts.
  absl::flat_hash_map<uint32_t, Row> model_calls;  // By thread.
  Row next_call = 0;
  for (const auto& [ticks, thread, packed] : host.graphs.fusions) {
    for (; next_call < host.calls.size() && host.calls[next_call].begin_ticks < ticks;
         ++next_call) {
      const CallSignature& signature = host.signatures[host.calls[next_call].signature];
      if (signature.level != kModelLevel) continue;
      Row& open = model_calls.try_emplace(signature.thread, next_call).first->second;
      if (host.calls[open].end_ticks < host.calls[next_call].begin_ticks) open = next_call;
    }
    const auto open = model_calls.find(thread);
    const bool is_in_model =
        open != model_calls.end() && ticks <= host.calls[open->second].end_ticks;
    const FusionInfo info = packed;
    const auto hashes = info.original_ops;
    std::vector<std::string_view> originals;
    for (size_t index = 0; index < std::min<size_t>(info.count, hashes.size()); ++index) {
      originals.push_back(profile.strings.view(names.of_hash(hashes[index])));
    }
    profile.fusions.push_back(
        {is_in_model
             ? static_cast<uint32_t>(host.signatures[host.calls[open->second].signature].item)
             : kNoModel,
         names.of_hash(info.op_name),
         profile.strings.intern(fmt::to_string(fmt::join(originals, ";"))), info.bytes});
  }
}

}  // namespace

void link_graphs(const HostData& host, Names& names, Profile& profile) {
  for (const GraphName graph : host.graphs.names) {
    const StringId name = names.of_hash(graph.name);
    // Older engines give the model's id only in the graph's field.
    if (graph.graph != kNoModel) profile.model_names[uint32_t{graph.graph}] = name;
    profile.model_names.try_emplace(uint32_t{graph.model}, name);
  }
  for (const LogicalStream& logical : host.graphs.logical_streams) {
    const auto streams = logical.streams;
    for (uint32_t index = 0; index < logical.count; ++index) {
      profile.logical_streams[streams[index]] = logical.id;
    }
  }
  link_fusions(host, names, profile);
}

CapturedGraphs::CapturedGraphs(const GraphData& graphs) {
  for (const RawStreamCapture& record : graphs.stream_captures) {
    captures_[Stream(uint16_t{record.capture.device}, uint16_t{record.capture.model_stream})]
        .push_back(record);
  }
  for (const auto* records : {&graphs.short_operators, &graphs.long_operators}) {
    for (const RawCapturedOperator& record : *records) {
      const Stream stream(uint32_t{record.op.device}, uint32_t{record.op.stream});
      for (const uint32_t model : {record.op.model, kNoModel}) {
        operators_[{stream, uint32_t{record.op.task}, model}] = &record;
      }
    }
  }
}

uint32_t CapturedGraphs::model_of(const RawLaunch& launch) const {
  if (captures_.empty()) return kNoModel;
  const auto found = captures_.find(Stream(launch.device, launch.stream));
  if (found == captures_.end()) return kNoModel;
  const auto later = std::partition_point(
      found->second.begin(), found->second.end(),
      [&](const RawStreamCapture& record) { return record.ticks <= launch.ticks; });
  if (later == found->second.begin()) return kNoModel;
  const StreamCapture latest = std::prev(later)->capture;
  return latest.status == StreamCapture::kStart ? latest.model : kNoModel;
}

const RawCapturedOperator* CapturedGraphs::operator_of(const RawLaunch& launch,
                                                       bool has_wide_ids) const {
  if (operators_.empty()) return nullptr;
  const Stream stream(launch.device, launch.stream);
  const uint32_t model = model_of(launch);
  // The stream's id may have served a model before or after this launch.
  if (model == kNoModel && captures_.contains(stream)) return nullptr;
  const auto found =
      operators_.find(std::tuple(stream, has_wide_ids ? launch.wide_task() : launch.task, model));
  return found == operators_.end() ? nullptr : found->second;
}

}  // namespace npuprof::inline read
