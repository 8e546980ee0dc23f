#include "mindspore/timeline.h"

#include <absl/container/inlined_vector.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>

#include "framework/cann_timeline.h"
#include "mindspore/host_layers.h"
#include "timeline/forwarding_sink.h"

namespace npuprof::mindspore {
namespace {

constexpr std::string_view kHardwareLayer = "Ascend Hardware";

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

// Gives each linked slice the name of its range, and the end of its arrow.
class LinkingSink final : public ForwardingSink {
 public:
  LinkingSink(const HostActivity& host, const Links& links, const ArrowKind& kind, int64_t pid,
              EventSink& sink)
      : ForwardingSink(sink), host_(host), links_(links), kind_(kind), pid_(pid) {}

  void slice(const Slice& slice) override {
    const bool may_be_linked = &kind_ == &kToMark || slice.flows.incoming != 0;
    const Link* link = may_be_linked ? find_link(links_, pid_, slice) : nullptr;
    if (link == nullptr) return ForwardingSink::slice(slice);
    arguments_.assign(slice.arguments.begin(), slice.arguments.end());
    arguments_.push_back({"mindspore_op", host_.strings[host_.ranges[link->range].name]});
    Slice named = slice;
    named.arguments = {arguments_.data(), arguments_.size()};
    ForwardingSink::slice(named);
    arrow_end(end_of(kind_, *link, false, slice.track, slice.start_ns));
  }

 private:
  const HostActivity& host_;
  const Links& links_;
  const ArrowKind& kind_;
  int64_t pid_;
  absl::InlinedVector<Argument, 16> arguments_;
};

void show_links(const HostActivity& host, const Links& links, const ArrowKind& kind, Layer& layer) {
  const int64_t pid = layer.pid;
  if (std::none_of(links.begin(), links.end(), [&](const Link& link) { return link.pid == pid; })) {
    return;
  }
  for (EventSource& source : layer.sources) {
    source.emit = [&host, &links, &kind, pid, emit = std::move(source.emit)](
                      size_t begin, size_t end, EventSink& sink) {
      LinkingSink linking(host, links, kind, pid, sink);
      emit(begin, end, linking);
    };
  }
}

}  // namespace

Timeline::Timeline(const HostActivity& host, std::vector<Layer> capture_layers,
                   const Settings& settings, Health& health)
    : host_(host), capture_layers_(std::move(capture_layers)) {
  tbb::parallel_invoke(
      [&] {
        if (!host.ranges.empty() && !settings.records_only_marks &&
            find_layer(kHardwareLayer) != nullptr && find_layer("CANN") != nullptr) {
          kernel_links_ = link_kernels(host, capture_layers_, settings.is_graph_level, health);
        }
        scopes_ = merge_scopes(scoped_events());
      },
      [&] {
        hand_overs_ = find_hand_overs(host);
        // The layer of marks is named after the process.
        if (const Layer* marks = find_layer("python")) mark_links_ = link_marks(host, *marks);
      });
}

const Layer* Timeline::find_layer(std::string_view name) const {
  const auto found = std::find_if(capture_layers_.begin(), capture_layers_.end(),
                                  [&](const Layer& layer) { return layer.name.starts_with(name); });
  return found == capture_layers_.end() ? nullptr : &*found;
}

Column<ScopedEvent> Timeline::scoped_events() const {
  Column<ScopedEvent> events;
  const auto add = [&](int64_t start_ns, int64_t duration_ns, std::string_view name) {
    if (!name.empty()) events.push_back({start_ns, start_ns + duration_ns, name});
  };
  if (const Layer* hardware = find_layer(kHardwareLayer)) {
    for_each_slice(*hardware, [&](const Slice& task) {
      const Link* link =
          task.flows.incoming == 0 ? nullptr : find_link(kernel_links_, hardware->pid, task);
      const StringId launch = link == nullptr ? StringId::kEmpty : host_.ranges[link->range].name;
      add(task.start_ns, task.duration_ns,
          scoped_name(task.name.view(), host_.strings.view(launch)));
    });
  }
  for (const CpuOperator& op : host_.cpu_operators) {
    add(op.start_ns, op.duration_ns, scoped_name(host_.strings.view(op.name)));
  }
  return events;
}

Layer Timeline::framework_layer() const {
  Layer layer = range_layer(host_);
  const Column<Range>& ranges = host_.ranges;
  layer.sources.push_back(source_of(hand_overs_, [&ranges](const HandOver& each, EventSink& sink) {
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
  add_starts(kernel_links_, kToKernel);
  add_starts(mark_links_, kToMark);
  return layer;
}

std::vector<Layer> Timeline::layers() const {
  std::vector<Layer> layers;
  if (!host_.ranges.empty()) layers.push_back(framework_layer());
  if (!host_.cpu_operators.empty()) layers.push_back(cpu_operator_layer(host_));
  for (Layer layer : capture_layers_) {
    show_links(host_, kernel_links_, kToKernel, layer);
    show_links(host_, mark_links_, kToMark, layer);
    layers.push_back(std::move(layer));
  }
  if (!scopes_.empty()) layers.push_back(scope_layer(scopes_));
  return layers;
}

}  // namespace npuprof::mindspore
