#include "read/mindspore/links.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <set>
#include <vector>

#include "base/say.h"
#include "base/sort.h"
#include "layout/mindspore_records.h"
#include "model/flows.h"
#include "model/series.h"

namespace npuprof::mindspore {
namespace {

// The ranges with certain words in their names, for questions that come in time order.
class RangeSweep {
 public:
  RangeSweep(const HostActivity& host, std::initializer_list<std::string_view> words)
      : ranges_(host.ranges) {
    std::vector<bool> matches(host.strings.size());
    for (size_t id = 0; id < matches.size(); ++id) {
      const std::string_view name = host.strings.view(static_cast<StringId>(id));
      matches[id] = std::any_of(words.begin(), words.end(), [&](std::string_view word) {
        return name.find(word) != std::string_view::npos;
      });
    }
    for (Row row = 0; row < ranges_.size(); ++row) {
      const Range& range = ranges_[row];
      if (!range.is_slice() || !matches[static_cast<size_t>(range.name)]) continue;
      threads_[range.thread].rows.push_back(row);
    }
  }

  std::set<uint32_t> threads() const {
    std::set<uint32_t> ids;
    for (const auto& entry : threads_) ids.insert(entry.first);
    return ids;
  }

  // The outermost range that holds the time, or kNoRow. With `uses_up`, it answers only once.
  Row find(uint32_t thread, int64_t time_ns, bool uses_up) {
    const auto found = threads_.find(thread);
    if (found == threads_.end()) return kNoRow;
    auto& [rows, next] = found->second;
    while (next < rows.size() && ranges_[rows[next]].end_ns < time_ns) ++next;
    if (next == rows.size() || ranges_[rows[next]].start_ns > time_ns) return kNoRow;
    return rows[uses_up ? next++ : next];
  }

 private:
  struct Thread {
    std::vector<Row> rows;
    size_t next = 0;
  };
  const Column<Range>& ranges_;
  absl::flat_hash_map<uint32_t, Thread> threads_;
};

void sort_by_start(Links& links) {
  sort_nearly_sorted(links, [](const Link& a, const Link& b) { return a.start_ns < b.start_ns; });
}

// A whole graph is launched at once, so at graph level either side may well have nothing.
void compare_threads(const std::set<uint32_t>& of_ranges, const std::set<uint32_t>& of_calls,
                     bool is_graph_level, Health& health) {
  const std::string path = DataFolder::path_of(kRangeFile);
  constexpr const char* kEffect = to_say("no arrows lead from the framework to kernels");
  if (!of_ranges.empty() && !of_calls.empty()) {
    if (of_ranges == of_calls) return;
    health.add_note(
        path,
        say("has launches on threads {}, but the runtime has them on {}",
            fmt::join(of_ranges, ", "), fmt::join(of_calls, ", ")),
        say("only kernels from the threads in both lists have arrows from the framework"));
  } else if (!is_graph_level) {
    health.add_note(path,
                    of_calls.empty() ? say("cannot be joined, as no runtime call leads to a kernel")
                                     : say("has no KernelLaunch or LaunchTask range"),
                    say(kEffect));
  }
}

}  // namespace

std::span<const Link> links_at(const Links& links, int64_t start_ns) {
  const auto first = std::partition_point(
      links.begin(), links.end(), [&](const Link& link) { return link.start_ns < start_ns; });
  return {first, std::find_if(first, links.end(),
                              [&](const Link& link) { return link.start_ns != start_ns; })};
}

Links link_kernels(const HostActivity& host, const Profile& profile, const TimelineDialect& dialect,
                   const Settings& settings, Health& health) {
  if (host.ranges.empty() || settings.records_only_marks || profile.tasks.size() == 0 ||
      profile.calls.size() == 0) {
    return {};
  }
  RangeSweep launches(host, {"KernelLaunch", "LaunchTask"});
  const Column<LaunchedKernel> kernels = launched_kernels(profile, dialect);
  Links links;
  links.reserve(kernels.size());
  std::set<uint32_t> calling_threads;
  for (const LaunchedKernel& kernel : kernels) {
    calling_threads.insert(kernel.launch_thread);
    const Row range = launches.find(kernel.launch_thread, kernel.launch_ns, false);
    if (range != kNoRow) links.push_back({kernel.start_ns, kernel.name, kernel.event, range});
  }
  compare_threads(launches.threads(), calling_threads, settings.is_graph_level, health);
  sort_by_start(links);
  return links;
}

Links link_marks(const HostActivity& host, const Profile& profile, const TimelineDialect& dialect) {
  // MindSpore knows the layer of marks by the name of the process.
  if (!profile.process_name.starts_with("python")) return {};
  RangeSweep calls(host, {"Mstx"});
  Links links;
  for (const HostMark& mark : since(profile.marks, profile.session.start_ns)) {
    const int64_t start_ns = mark.time_ns + shift_ns(dialect, profile.session);
    if (dialect.chosen &&
        !is_shown_in(dialect.chosen->window, start_ns, mark.end_ns - mark.time_ns))
      continue;
    const Row range = calls.find(mark.thread, start_ns, true);
    if (range == kNoRow) continue;
    const auto row = static_cast<Row>(&mark - profile.marks.data());
    links.push_back({start_ns, profile.strings[mark.message], {row, EventRow::kHostMark}, range});
  }
  sort_by_start(links);
  return links;
}

Column<HandOver> find_hand_overs(const HostActivity& host) {
  struct End {
    uint64_t flow;
    Row row;
    bool is_start;
  };
  Column<End> ends;
  ends.reserve(host.ranges.size());
  for (Row row = 0; row < host.ranges.size(); ++row) {
    const Range& range = host.ranges[row];
    if (range.flow == RangeRecord::kNoFlow || range.kind == Range::kInstant ||
        range.is_python_frame)
      continue;
    ends.push_back({range.flow, row, range.kind == Range::kFlowStart});
  }
  sort_nearly_sorted(ends, [](const End& a, const End& b) { return a.flow < b.flow; });
  Column<HandOver> hand_overs;
  for (size_t first = 0, last = 0; first < ends.size(); first = last) {
    while (last < ends.size() && ends[last].flow == ends[first].flow) ++last;
    if (last - first != 2 || ends[first].is_start == ends[first + 1].is_start) continue;
    const size_t start = ends[first].is_start ? 0 : 1;
    hand_overs.push_back({ends[first + start].row, ends[first + 1 - start].row});
  }
  return hand_overs;
}

}  // namespace npuprof::mindspore
