#include "analyse/answers/host_activity.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/sort.h"
#include "model/trace/names.h"

namespace npuprof::inline analyse {
namespace {

// A framework's copy that is shorter than this only launches a kernel.
constexpr int64_t kShortestCopyNs = 500'000;

struct Meaning {
  std::optional<GapCause> cause;
  bool may_block = false;
  int64_t least_ns = 0;
};

Meaning meaning_of_call(std::string_view name) {
  if (mentions(name, "synchronize")) return {GapCause::kSynchronisation, true};
  if (mentions_any(name, {"compile", "cuModuleLoad"})) return {GapCause::kCompilation};
  // On a GPU, freeing memory and copying pageable memory both wait for the device.
  const bool is_of_gpu = name.starts_with("cu") || name.starts_with("hip");
  if (mentions_any(name, {"malloc", "aclrtFree", "cudaFree", "hipFree", "MapMem"}))
    return {GapCause::kAllocation, is_of_gpu};
  if (mentions(name, "memcpy") && (is_of_gpu || !mentions(name, "async")))
    return {GapCause::kCopy, true};
  return {};
}

Meaning meaning_of_span(std::string_view name, SpanKind kind) {
  if (kind == SpanKind::kCollection) return {GapCause::kCollection};
  if (mentions_any(name, {"dataloader", "data_load"}) &&
      (kind != SpanKind::kFunction || name.ends_with("__next__"))) {
    return {GapCause::kDataLoader};
  }
  if (mentions_any(name, {"dynamo_timed", "CompileGraph"})) return {GapCause::kCompilation};
  if (name == "aten::to" || name == "aten::copy_" || name == "aten::pin_memory")
    return {GapCause::kCopy, false, kShortestCopyNs};
  return {};
}

// Other threads, such as a loader's or a logger's, hold no launch up. An empty set means any
// thread.
absl::flat_hash_set<uint32_t> launching_threads(const Trace& trace) {
  absl::flat_hash_set<uint32_t> threads;
  std::optional<uint32_t> last;
  const auto add = [&](uint32_t thread) {
    if (std::exchange(last, thread) != thread) threads.insert(thread);
  };
  for (const Work& kernel : trace.kernels) {
    if (kernel.launch_ns != kNoTime) add(kernel.launch_thread);
    if (kernel.op != kNoRow) add(trace.operators[kernel.op].thread);
  }
  if (threads.empty()) return threads;
  for (const OperatorSpan& op : trace.operators) {
    if (op.kind == SpanKind::kStep) add(op.thread);
  }
  return threads;
}

}  // namespace

bool is_copy_task(std::string_view name) {
  return mentions_any(name, {"memcpy", "memset", "PCIE_DMA"});
}

HostActivity::HostActivity(const Trace& trace) {
  const absl::flat_hash_set<uint32_t> threads = launching_threads(trace);
  std::array<Column<Interval>, kStallCauses> spans;
  const auto add = [&](const HostSpan& span, const Meaning& meaning) {
    if (!meaning.cause || span.end_ns - span.start_ns < meaning.least_ns) return;
    // Python's collector stops every thread.
    if (meaning.cause != GapCause::kCollection && !threads.empty() &&
        !threads.contains(span.thread))
      return;
    const auto cause = static_cast<size_t>(*meaning.cause);
    spans[cause].push_back({span.start_ns, span.end_ns});
    if (meaning.may_block) blocking_.push_back({span, *meaning.cause});
    NamedSpan& longest = totals_[cause].longest;
    if (span.end_ns - span.start_ns > longest.span.end_ns - longest.span.start_ns)
      longest = {std::string(trace.strings.view(span.name)), spans[cause].back()};
  };
  std::vector<std::optional<Meaning>> meanings(trace.strings.size());
  for (const HostSpan& call : trace.calls) {
    std::optional<Meaning>& known = meanings[static_cast<size_t>(call.name)];
    if (!known) known = meaning_of_call(trace.strings.view(call.name));
    if (known->cause) add(call, *known);
  }
  std::ranges::fill(meanings, std::nullopt);
  for (const OperatorSpan& op : trace.operators) {
    std::optional<Meaning>& known = meanings[static_cast<size_t>(op.name)];
    if (!known) known = meaning_of_span(trace.strings.view(op.name), op.kind);
    if (known->cause) add(op, *known);
  }
  std::ranges::stable_sort(blocking_, {}, &HostSpan::end_ns);

  Column<Interval> taken;
  for (size_t cause = 0; cause < kStallCauses; ++cause) {
    sort_nearly_sorted(spans[cause], kOuterFirst);
    Column<Interval> own;
    for (const Interval span : spans[cause]) add_to_union(span, own);
    totals_[cause].count = own.size();
    for (const Interval span : own) totals_[cause].ns += span.end_ns - span.start_ns;
    for (const Interval span : without(own, taken))
      stalls_.push_back({span, static_cast<GapCause>(cause)});
    std::ranges::stable_sort(stalls_, {}, &Interval::start_ns);
    taken.assign(stalls_.begin(), stalls_.end());
  }
}

int64_t HostActivity::add_stalls(Interval span, std::span<int64_t> by_cause, size_t& hint) const {
  while (hint > 0 && stalls_[hint - 1].end_ns > span.start_ns) --hint;
  while (hint < stalls_.size() && stalls_[hint].end_ns <= span.start_ns) ++hint;
  int64_t total_ns = 0;
  for (size_t at = hint; at < stalls_.size() && stalls_[at].start_ns < span.end_ns; ++at) {
    const int64_t ns = std::max<int64_t>(0, std::min(stalls_[at].end_ns, span.end_ns) -
                                                std::max(stalls_[at].start_ns, span.start_ns));
    by_cause[static_cast<size_t>(stalls_[at].cause)] += ns;
    total_ns += ns;
  }
  return total_ns;
}

}  // namespace npuprof::inline analyse
