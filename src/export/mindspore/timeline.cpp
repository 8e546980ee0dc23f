#include "export/mindspore/timeline.h"

#include <absl/container/inlined_vector.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <memory>
#include <set>

#include "export/framework/cann_timeline.h"
#include "export/mindspore/host_layers.h"
#include "export/timeline/forwarding_sink.h"
#include "export/timeline/slice_places.h"

namespace npuprof::mindspore {
namespace {

struct ArrowKind {
  Text name, category;
};
constexpr ArrowKind kToKernel{"mindspore_to_npu", "async_npu"};
constexpr ArrowKind kToMark{"mindspore_to_mstx", "MsTx"};
constexpr ArrowKind kToRange{"mindspore_to_self", "async_mindspore"};

// An arrow to a slice is known by the time at which it arrives.
ArrowEnd end_of(const ArrowKind& kind, const Link& link, bool is_start, uint32_t track,
                int64_t time_ns) {
  return {kind.name, kind.category, link.start_ns, is_start, track, time_ns, ArrowEnd::kQuotedTime};
}

// The joins behind one timeline. Its layers share it.
struct Joins {
  explicit Joins(const HostActivity& activity) : host(activity) {}

  const HostActivity& host;
  std::optional<SlicePlaces> places;  // Absent without a profile, and so are all links.
  Links own_kernel_links;             // For a dialect that is not the profile's.
  const Links* kernel_links = &own_kernel_links;
  Links mark_links;
  Column<HandOver> hand_overs;
  Column<Scope> scopes;

  SlicePlaces::Place place_of(const Link& link) const { return places.value().of(link.event); }

  // Null if the slice has none.
  const Link* find(const Links& links, int64_t pid, const Slice& slice) const {
    for (const Link& link : links_at(links, slice.start_ns)) {
      const SlicePlaces::Place place = place_of(link);
      if (place.pid == pid && place.track == slice.track && link.name.view() == slice.name.view())
        return &link;
    }
    return nullptr;
  }
};

// Gives each linked slice the name of its range, and the end of its arrow.
class LinkingSink final : public ForwardingSink {
 public:
  LinkingSink(const Joins& joins, const Links& links, const ArrowKind& kind, int64_t pid,
              EventSink& sink)
      : ForwardingSink(sink), joins_(joins), links_(links), kind_(kind), pid_(pid) {}

  void slice(const Slice& slice) override {
    const bool may_be_linked = &kind_ == &kToMark || slice.flows.incoming != 0;
    const Link* link = may_be_linked ? joins_.find(links_, pid_, slice) : nullptr;
    if (link == nullptr) return ForwardingSink::slice(slice);
    const HostActivity& host = joins_.host;
    arguments_.assign(slice.arguments.begin(), slice.arguments.end());
    arguments_.push_back({"mindspore_op", host.strings[host.ranges[link->range].name]});
    Slice named = slice;
    named.arguments = {arguments_.data(), arguments_.size()};
    ForwardingSink::slice(named);
    arrow_end(end_of(kind_, *link, false, slice.track, slice.start_ns));
  }

 private:
  const Joins& joins_;
  const Links& links_;
  const ArrowKind& kind_;
  int64_t pid_;
  absl::InlinedVector<Argument, 16> arguments_;
};

void show_links(const Joins& joins, const Links& links, const ArrowKind& kind,
                std::vector<Layer>& layers) {
  std::set<int64_t> pids;
  for (const Link& link : links) pids.insert(joins.place_of(link).pid);
  for (Layer& layer : layers) {
    if (!pids.contains(layer.pid)) continue;
    for (EventSource& source : layer.sources) {
      source.emit = [&joins, &links, &kind, pid = layer.pid, emit = std::move(source.emit)](
                        size_t begin, size_t end, EventSink& sink) {
        LinkingSink linking(joins, links, kind, pid, sink);
        emit(begin, end, linking);
      };
    }
  }
}

Layer framework_layer(const Joins& joins) {
  Layer layer = range_layer(joins.host);
  const Column<Range>& ranges = joins.host.ranges;
  layer.sources.push_back(
      source_of(joins.hand_overs, [&ranges](const HandOver& each, EventSink& sink) {
        for (const Row row : {each.from, each.to}) {
          const Range& range = ranges[row];
          sink.arrow_end({kToRange.name, kToRange.category, static_cast<int64_t>(range.flow),
                          row == each.from, range.thread, range.start_ns, ArrowEnd::kQuotedNumber});
        }
      }));
  const auto add_starts = [&](const Links& links, const ArrowKind& kind) {
    layer.sources.push_back(source_of(links, [&ranges, &kind](const Link& link, EventSink& sink) {
      const Range& range = ranges[link.range];
      sink.arrow_end(end_of(kind, link, true, range.thread, range.start_ns));
    }));
  };
  add_starts(*joins.kernel_links, kToKernel);
  add_starts(joins.mark_links, kToMark);
  return layer;
}

std::vector<Layer> timeline(const Recorded& recorded, const FrameworkExport& request,
                            bool has_own_dialect) {
  const Profile* profile = recorded.profile;
  const HostActivity& host = recorded.host;
  TimelineDialect dialect = kOwnTimeline;
  std::vector<Layer> capture_layers;
  if (profile != nullptr) {
    if (!has_own_dialect) dialect = profile->dialect.timeline;
    dialect.chosen = profile->dialect.timeline.chosen;
    capture_layers = cann_layers(*profile, dialect, request);
  }
  if (!wants_whole_timeline(request)) return capture_layers;

  const auto joins = std::make_shared<Joins>(host);
  if (profile != nullptr) joins->places.emplace(*profile, dialect);
  tbb::parallel_invoke(
      [&] {
        Health told_already;
        if (profile != nullptr && has_own_dialect) {
          joins->own_kernel_links =
              link_kernels(host, *profile, dialect, recorded.settings, told_already);
        } else {
          joins->kernel_links = &recorded.kernel_links;
        }
        joins->scopes = merge_scopes(scoped_events(host, profile, dialect, *joins->kernel_links));
      },
      [&] {
        joins->hand_overs = find_hand_overs(host);
        if (profile != nullptr) joins->mark_links = link_marks(host, *profile, dialect);
      });
  show_links(*joins, *joins->kernel_links, kToKernel, capture_layers);
  show_links(*joins, joins->mark_links, kToMark, capture_layers);

  std::vector<Layer> layers;
  if (!host.ranges.empty()) layers.push_back(framework_layer(*joins));
  if (!host.cpu_operators.empty()) layers.push_back(cpu_operator_layer(host));
  std::ranges::move(capture_layers, std::back_inserter(layers));
  if (!joins->scopes.empty()) layers.push_back(scope_layer(joins->scopes));
  for (Layer& layer : layers) {
    for (EventSource& source : layer.sources) {
      source.emit = [joins, emit = std::move(source.emit)](
                        size_t begin, size_t end, EventSink& sink) { emit(begin, end, sink); };
    }
  }
  return layers;
}

}  // namespace

std::vector<Layer> json_timeline(const Recorded& recorded, const FrameworkExport& request) {
  return timeline(recorded, request, false);
}

std::vector<Layer> perfetto_timeline(const Recorded& recorded, const FrameworkExport& request) {
  return timeline(recorded, request, true);
}

}  // namespace npuprof::mindspore
