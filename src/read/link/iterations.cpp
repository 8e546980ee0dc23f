#include "read/link/iterations.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <map>

namespace npuprof::inline read {
namespace {

// Two or three are real. The bound keeps the work per mark constant when marks are missing.
constexpr size_t kMaxOpenIterations = 16;

struct TickSpan {
  uint64_t start = 0, end = 0;  // An end of 0 was not seen.
};

struct MarkedIteration {
  uint32_t model = 0, index = 0;
  TickSpan span;
  bool is_user_step = false;
  bool starts_model = false;
  uint16_t last_tag = kModelStartTag;
  std::vector<TickSpan> passes = {};
  std::map<uint16_t, std::vector<TickSpan>> reductions = {}, fetches = {};  // By stream.
};

void add_edge(const RawStepMark& mark, std::map<uint16_t, std::vector<TickSpan>>& by_stream) {
  std::vector<TickSpan>& spans = by_stream[mark.mark.stream];
  if (mark.mark.tag % 2 == 0) {
    spans.push_back({mark.ticks});
  } else if (!spans.empty()) {
    spans.back().end = mark.ticks;
  }
}

// The marks of one model, in time order.
class ModelTracker {
 public:
  void add(const RawStepMark& mark, std::vector<MarkedIteration>& ended) {
    const uint16_t tag = mark.mark.tag;
    if (tag == kModelStartTag) return start_model(mark);
    if (tag == kModelEndTag && runs_between_iterations_ > 0) {
      --runs_between_iterations_;
      return;
    }
    if (open_.empty()) return;
    if (tag >= kFirstFetchTag) return add_edge(mark, open_.back().fetches);
    if (tag >= kFirstReduceTag) return add_edge(mark, open_.front().reductions);
    if (tag == kForwardStartTag || tag == kBackwardEndTag) return add_pass_edge(mark);
    if (tag == kModelEndTag && open_.front().starts_model) return end_iteration(mark, ended);
    if (tag != kIterationEndTag) return;
    if (open_.front().starts_model) ++runs_between_iterations_;
    end_iteration(mark, ended);
    if (open_.empty()) open_.push_back({.span = {mark.ticks}});
  }

 private:
  void start_model(const RawStepMark& mark) {
    const bool is_unused =
        !open_.empty() && !open_.back().starts_model && open_.back().passes.empty();
    if (!is_unused) open(mark);
    open_.back().span.start = mark.ticks;
    open_.back().starts_model = true;
  }

  void open(const RawStepMark& mark) {
    if (open_.size() == kMaxOpenIterations) open_.pop_front();
    open_.push_back({.span = {mark.ticks}});
  }

  void add_pass_edge(const RawStepMark& mark) {
    auto iteration = std::find_if(open_.begin(), open_.end(), [&](const MarkedIteration& each) {
      return each.last_tag < mark.mark.tag;
    });
    if (iteration == open_.end()) {
      if (mark.mark.tag == kBackwardEndTag) return;
      open(mark);
      iteration = std::prev(open_.end());
    }
    iteration->last_tag = mark.mark.tag;
    if (mark.mark.tag == kForwardStartTag) {
      iteration->passes.push_back({mark.ticks});
    } else if (!iteration->passes.empty()) {
      iteration->passes.back().end = mark.ticks;
    }
  }

  void end_iteration(const RawStepMark& mark, std::vector<MarkedIteration>& ended) {
    MarkedIteration& iteration = ended.emplace_back(std::move(open_.front()));
    open_.pop_front();
    iteration.model = static_cast<uint32_t>(mark.mark.model);
    iteration.index = ++count_;
    iteration.span.end = mark.ticks;
    // Within a run of the model, an iteration starts where the one before it ends.
    if (!open_.empty() && !open_.front().starts_model) open_.front().span.start = mark.ticks;
  }

  std::deque<MarkedIteration> open_;
  uint32_t count_ = 0;
  uint32_t runs_between_iterations_ = 0;  // Their end closes no iteration.
};

// In order of end.
std::vector<MarkedIteration> pair_marks(const Column<RawStepMark>& marks) {
  std::vector<MarkedIteration> ended;
  absl::flat_hash_map<uint64_t, ModelTracker> models;
  absl::flat_hash_map<uint64_t, uint64_t> step_starts;  // By index.
  for (const RawStepMark& raw : marks) {
    const SchedulerRecord::WideStepMark& mark = raw.mark;
    if (mark.tag == kStepStartTag) {
      step_starts[mark.index] = raw.ticks;
    } else if (mark.tag == kStepEndTag) {
      if (const auto start = step_starts.extract(mark.index)) {
        ended.push_back({static_cast<uint32_t>(mark.model), static_cast<uint32_t>(mark.index),
                         TickSpan{start.mapped(), raw.ticks}, true});
      }
    } else {
      models[mark.model].add(raw, ended);
    }
  }
  return ended;
}

}  // namespace

void attach_iterations(const Clock& clock, const Column<RawStepMark>& marks, Device& device) {
  const std::vector<MarkedIteration> marked = pair_marks(marks);
  const auto between = [&](uint64_t start, uint64_t end) {
    return static_cast<int64_t>(clock.duration_ns(end - start) + 5e-4);
  };
  const auto place = [&](const auto& by_stream) {
    std::vector<Interval> intervals;
    for (const auto& [stream, spans] : by_stream) {
      for (const auto& [start, end] : spans) {
        if (end != 0) intervals.push_back({clock.to_ns(start), clock.to_ns(end)});
      }
    }
    return intervals;
  };
  for (const MarkedIteration& each : marked) {
    const int64_t end_ns = clock.to_ns(each.span.end);
    Iteration iteration{each.model,
                        each.index,
                        end_ns - between(each.span.start, each.span.end),
                        end_ns,
                        each.is_user_step,
                        {},
                        place(each.reductions),
                        place(each.fetches)};
    if (iteration.start_ns < device.session.start_ns) continue;
    for (const TickSpan& span : each.passes) {
      ForwardBackward& pass = iteration.passes.emplace_back();
      pass.start_ns = clock.to_ns(span.start);
      if (span.end != 0) {
        pass.end_ns = clock.to_ns(span.end);
        pass.duration_ns = between(span.start, span.end);
        pass.refresh_ns = between(span.end, each.span.end);
      }
      const auto later = std::partition_point(marked.begin(), marked.end(), [&](const auto& other) {
        return other.span.end < span.start;
      });
      if (later != marked.begin())
        pass.lead_in_ns = between(std::prev(later)->span.end, span.start);
    }
    device.iterations.push_back(std::move(iteration));
  }
}

}  // namespace npuprof::inline read
