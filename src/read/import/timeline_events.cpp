#include "read/import/timeline_events.h"

#include <cmath>

#include "base/strings.h"
#include "model/trace/names.h"
#include "read/import/rows.h"

namespace npuprof::inline read {
namespace {

// The arguments that any slice is asked for, found in one pass over them.
struct KnownArguments {
  std::string_view source_rank, task_type, task_id, count, link, shapes, data_types, stack;
  bool is_mark = false;

  explicit KnownArguments(const TraceEvent& event) {
    for (const auto& [key, text] : std::span(event.arguments).first(event.argument_count)) {
      if (key == "src rank") source_rank = text;
      if (key == "Task Type") task_type = text;
      if (key == "Task Id") task_id = text;
      if (key == "count") count = text;
      if (key == "correlation" || key == "Sequence number") link = text;
      if (key == "Input Dims") shapes = text;
      if (key == "Input type") data_types = text;
      if (key == "Call stack") stack = text;
      // The layer of marks is named after the job's process, so only this argument tells them.
      if (key == "event_type") is_mark = !text.empty();
    }
  }
};

uint32_t small_number(std::string_view text) {
  return text.empty() ? kNoPlace : parse_number<uint32_t>(text).value_or(kNoPlace);
}

// Neighbouring events mostly have the same process and thread.
class RecentId {
 public:
  uint64_t operator()(std::string_view id) {
    if (id != text_ || id.empty()) number_ = id_number(id);
    text_ = id;
    return number_;
  }

 private:
  std::string_view text_;
  uint64_t number_ = 0;
};

class KeepingBatch final : public EventBatch {
 public:
  KeepingBatch(KeptTimeline& timeline, TraceBuilder& builder, bool wants_context)
      : timeline_(timeline), builder_(builder), wants_context_(wants_context) {}

  void add(const TraceEvent& event) override {
    if (event.phase == "M") return metadata_.push_back(event);
    const std::optional<int64_t> time_ns = microseconds_to_ns(event.time);
    if (!time_ns) return;
    if (event.phase == "X") add_slice(event, *time_ns);
    if (event.phase == "C" && event.name == "AI Core Freq") add_frequency(event, *time_ns);
    if (event.phase == "s" || event.phase == "f") add_arrow_end(event, *time_ns);
  }

  void hand_over() override {
    for (const TraceEvent& event : metadata_) timeline_.metadata.add(event);
    const std::vector<StringId> words = builder_.words_of(strings_);
    const auto rename = [&](StringId& id) { id = words[static_cast<size_t>(id)]; };
    kept_.sorts = std::move(sorts_).take();
    for (SliceSort& sort : kept_.sorts) {
      for (StringId* id : {&sort.category, &sort.detail, &sort.data_types, &sort.stack})
        rename(*id);
    }
    for (KeptSlice& slice : kept_.slices) rename(slice.name);
    // A copy has no room to spare.
    timeline_.chunks.push_back(kept_);
  }

 private:
  StringId word(std::string_view text) {
    return text.empty() ? StringId::kEmpty : strings_.intern(text);
  }

  void add_slice(const TraceEvent& event, int64_t start_ns) {
    const std::optional<int64_t> duration_ns = microseconds_to_ns(event.duration);
    if (!duration_ns) return;
    const KnownArguments known(event);
    const auto thread = static_cast<uint32_t>(thread_(event.thread));
    if (small_number(known.source_rank) != kNoPlace) {
      kept_.transfers.push_back(
          {process_(event.process),
           {.span = {start_ns, start_ns + *duration_ns},
            .plane = thread,
            .own_place = small_number(known.source_rank),
            .peer_place = small_number(event.argument("dst rank")),
            .bytes = parse_number<uint64_t>(event.argument("size(Byte)")).value_or(0),
            .kind = kind_of_collective_task(event.name)}});
      return;
    }
    const auto context = [&](std::string_view text) {
      return wants_context_ ? word(text) : StringId::kEmpty;
    };
    const uint32_t count = small_number(known.count);
    const bool is_task = !known.task_type.empty();
    const SliceSort sort{
        process_(event.process),
        count == kNoPlace
            ? 0
            : static_cast<uint64_t>(count * bytes_per_element(event.argument("data_type"))),
        word(known.is_mark ? "mark" : event.category),
        is_task ? word(known.task_type) : context(known.shapes),
        context(known.data_types),
        context(known.stack)};
    const bool is_as_before = !kept_.slices.empty() && sorts_[kept_.slices.back().sort] == sort;
    kept_.slices.push_back({{start_ns, start_ns + *duration_ns, word(event.name), thread},
                            is_as_before ? kept_.slices.back().sort : sorts_.add(sort),
                            small_number(is_task ? known.task_id : known.link)});
  }

  void add_frequency(const TraceEvent& event, int64_t time_ns) {
    for (const auto& [key, text] : std::span(event.arguments).first(event.argument_count)) {
      const auto value = parse_number<double>(text);
      if (!value || !(std::abs(*value) < Rows::kLargestNumber)) continue;
      kept_.frequencies.push_back({process_(event.process), {time_ns, *value}});
    }
  }

  void add_arrow_end(const TraceEvent& event, int64_t time_ns) {
    const std::string_view category = event.category;
    const bool is_launch = category == "HostToDevice" || category == "ac2g" ||
                           category == "async_gpu" || category == "async";
    if (!is_launch && category != "async_npu") return;
    const uint64_t arrow = id_number(event.id) * 2 + (is_launch ? 1 : 0);
    if (event.phase == "s") {
      kept_.tails.push_back({arrow, time_ns, static_cast<uint32_t>(thread_(event.thread))});
    } else {
      kept_.heads.push_back({arrow, process_(event.process), time_ns});
    }
  }

  KeptTimeline& timeline_;
  TraceBuilder& builder_;
  bool wants_context_;
  StringPool strings_;
  Distinct<SliceSort> sorts_;
  RecentId process_, thread_;
  std::vector<TraceEvent> metadata_;
  KeptEvents kept_;
};

}  // namespace

KeptTimeline keep_timeline(const ExportFiles::Paths& slices, TraceBuilder& builder) {
  KeptTimeline timeline;
  const bool wants_context = builder.wants(Detail::kContext);
  timeline.fault = read_each_slice(slices, [&](const ByteSource& source) {
    read_trace_events(
        source, [&] { return std::make_unique<KeepingBatch>(timeline, builder, wants_context); });
  });
  return timeline;
}

}  // namespace npuprof::inline read
