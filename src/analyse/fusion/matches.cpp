// Known patterns claim their kernels first. What is left is mined with no knowledge of a model:
// every unbroken run of simple kernels that comes several times in a step is a candidate.
#include "analyse/fusion/matches.h"

#include <algorithm>
#include <map>

#include "model/trace/forms.h"
#include "model/trace/sequence.h"
#include "model/trace/steps.h"

namespace npuprof::inline analyse {
namespace {

constexpr size_t kMaxFillersInARow = 6;
// Work is "repeated in every layer", or worth a kernel of its own, from so many times in a step.
constexpr double kMinTimesPerStep = 4;
constexpr size_t kShortestRun = 3, kMaxRunsOffered = 3, kMaxTypesNamed = 12;

class PatternSearch {
 public:
  PatternSearch(const Trace& trace, Interval window, double steps)
      : trace_(trace), sequence_(trace, window), steps_(steps), is_claimed_(sequence_.size()) {
    absl::flat_hash_map<uint32_t, KernelClass> by_type;
    for (size_t index = 0; index < sequence_.size(); ++index) {
      const auto [known, is_new] = by_type.try_emplace(sequence_.symbols[index]);
      if (is_new) known->second = class_of_kernel(trace.type_of(sequence_.kernel(index)));
      classes_.push_back(known->second);
    }
  }

  std::vector<Matches> find() && {
    find_optimizer();
    for (const Pattern& pattern : fusion_patterns()) find_pattern(pattern);
    find_undone_casts();
    mine_runs();
    return std::move(all_);
  }

 private:
  using Indices = std::vector<size_t>;

  bool is_free(size_t index) const { return index < classes_.size() && !is_claimed_[index]; }
  bool is_frequent(size_t places) const {
    return static_cast<double>(places) >= kMinTimesPerStep * steps_;
  }

  void add(const Pattern& pattern, const std::vector<Indices>& places, std::string types = "") {
    if (places.empty()) return;
    auto same = std::ranges::find_if(all_, [&](const Matches& each) {
      return each.pattern->key == pattern.key && each.types == types;
    });
    if (same == all_.end()) same = all_.insert(same, {&pattern, {}, std::move(types)});
    for (const Indices& place : places) {
      std::vector<Row>& rows = same->places.emplace_back();
      for (const size_t index : place) {
        is_claimed_[index] = true;
        rows.push_back(sequence_.rows[index]);
      }
    }
  }

  // Walks outward from the anchor, by `stride`, while kernels fit the parts. Returns whether all
  // that must be there was found. An index that would be negative wraps round, and so is not free.
  bool extend(const Pattern& pattern, std::span<const PatternPart> parts, size_t anchor,
              ptrdiff_t stride, Indices& members) const {
    std::vector<uint8_t> counts(parts.size());
    Indices fillers;
    for (size_t at = anchor + stride; !parts.empty() && is_free(at); at += stride) {
      size_t part = 0;
      while (part < parts.size() &&
             !(parts[part].classes.has(classes_[at]) && counts[part] < parts[part].most))
        ++part;
      if (part == parts.size()) {
        if (!pattern.fillers.has(classes_[at]) || fillers.size() == kMaxFillersInARow) break;
        fillers.push_back(at);
        continue;
      }
      ++counts[part];
      if (pattern.remedy != Remedy::kRemove)
        members.insert(members.end(), fillers.begin(), fillers.end());
      fillers.clear();
      if ((parts[part].flags & PatternPart::kStays) == 0) members.push_back(at);
      if ((parts[part].flags & PatternPart::kOutermost) != 0) break;
    }
    for (size_t part = 0; part < parts.size(); ++part) {
      if (counts[part] < parts[part].least) return false;
    }
    return true;
  }

  void find_pattern(const Pattern& pattern) {
    std::vector<Indices> places;
    for (size_t anchor = 0; anchor < classes_.size(); ++anchor) {
      if (classes_[anchor] != pattern.anchor || !is_free(anchor)) continue;
      Indices members = {anchor};
      if (!extend(pattern, pattern.before, anchor, -1, members) ||
          !extend(pattern, pattern.after, anchor, 1, members))
        continue;
      std::ranges::sort(members);
      for (size_t count = 0; count < pattern.most_leading; ++count) {
        const size_t before = members.front() - 1;
        if (is_free(before) && pattern.leading.has(classes_[before]))
          members.insert(members.begin(), before);
      }
      for (const size_t index : members) is_claimed_[index] = true;
      places.push_back(std::move(members));
    }
    if (pattern.remedy != Remedy::kHoist || is_frequent(places.size())) return add(pattern, places);
    for (const Indices& place : places) {
      for (const size_t index : place) is_claimed_[index] = false;
    }
  }

  // The framework says which kernels are the optimizer's. It is fused if any of them is no simple
  // one.
  void find_optimizer() {
    std::map<const TraceStep*, Indices> by_step;
    for (size_t index = 0; index < classes_.size(); ++index) {
      const Work& kernel = sequence_.kernel(index);
      if (trace_.places[sequence_.rows[index]].pass != TrainingPass::kOptimizer ||
          kernel.op == kNoRow)
        continue;
      if (!is_fusible(classes_[index]) &&
          pass_of_kernel(trace_.type_of(kernel)) == TrainingPass::kOptimizer)
        return;
      if (is_fusible(classes_[index]))
        by_step[step_at(trace_.steps, kernel.start_ns)].push_back(index);
    }
    std::vector<Indices> places;
    for (auto& entry : by_step) {
      if (entry.second.size() >= kShortestRun) places.push_back(std::move(entry.second));
    }
    add(optimizer_pattern(), places);
  }

  // Without shapes, two casts in a row may well be of different tensors.
  void find_undone_casts() {
    const auto are_same = [&](const TensorList& a, const TensorList& b) {
      return a.shapes != StringId::kNotAvailable && a.fields() == b.fields();
    };
    std::vector<Indices> places;
    for (size_t index = 0; index + 1 < classes_.size(); ++index) {
      const KernelKind& there = trace_.kind_of(sequence_.kernel(index));
      const KernelKind& back = trace_.kind_of(sequence_.kernel(index + 1));
      const bool converts =
          classes_[index] == KernelClass::kCast || trace_.strings.view(there.type) == "TransData";
      if (converts && there.type == back.type && is_free(index) && is_free(index + 1) &&
          are_same(there.outputs, back.inputs) && are_same(there.inputs, back.outputs) &&
          !are_same(there.inputs, there.outputs)) {
        places.push_back({index, index + 1});
        ++index;
      }
    }
    add(undone_cast_pattern(), places);
  }

  void mine_runs() {
    struct Runs {
      std::vector<Indices> places;
      int64_t ns = 0;
    };
    std::map<std::vector<uint32_t>, Runs> by_types;
    for (size_t first = 0; first < classes_.size(); ++first) {
      Indices run;
      for (; is_free(first) && is_fusible(classes_[first]); ++first) run.push_back(first);
      if (run.size() < kShortestRun) continue;
      const Symbols types = Symbols(sequence_.symbols).subspan(run.front(), run.size());
      Runs& runs = by_types[{types.begin(), types.end()}];
      for (const size_t index : run) runs.ns += sequence_.kernel(index).duration_ns();
      runs.places.push_back(std::move(run));
    }
    std::vector<const Runs*> frequent;
    for (const auto& entry : by_types) {
      if (is_frequent(entry.second.places.size())) frequent.push_back(&entry.second);
    }
    // The order of equal ones must not depend on how the reader numbered the types.
    std::ranges::sort(frequent, {},
                      [](const Runs* runs) { return std::pair(-runs->ns, runs->places[0][0]); });
    frequent.resize(std::min(frequent.size(), kMaxRunsOffered));
    for (const Runs* runs : frequent) {
      std::vector<std::string_view> types;
      for (const size_t index : runs->places.front())
        types.push_back(trace_.type_of(sequence_.kernel(index)));
      if (types.size() > kMaxTypesNamed) (types.resize(kMaxTypesNamed), types.back() = "...");
      add(repeated_run_pattern(), runs->places, fmt::to_string(fmt::join(types, " ")));
    }
  }

  const Trace& trace_;
  KernelSequence sequence_;
  double steps_;
  std::vector<KernelClass> classes_;  // This and the next are indexed like the sequence.
  std::vector<bool> is_claimed_;
  std::vector<Matches> all_;
};

}  // namespace

std::vector<Matches> find_matches(const Trace& trace, Interval window, double steps) {
  // The remedies are an NPU's. A loop over one operator is a benchmark, and has nothing to fuse.
  if (trace.is_gpu || !trace.repetitions.empty()) return {};
  return PatternSearch(trace, window, steps).find();
}

}  // namespace npuprof::inline analyse
