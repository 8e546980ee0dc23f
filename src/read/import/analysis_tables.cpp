#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "base/take.h"
#include "model/trace/coverage.h"
#include "model/trace/names.h"
#include "read/import/id_map.h"
#include "read/import/readers.h"

namespace npuprof::inline read {
namespace {

template <size_t Count>
class Numbers {
 public:
  Numbers(const Rows& rows, const std::array<std::string_view, Count>& headings) : rows_(rows) {
    for (size_t index = 0; index < Count; ++index) columns_[index] = rows.find({headings[index]});
  }
  std::array<double, Count> read() const {
    std::array<double, Count> values{};
    for (size_t index = 0; index < Count; ++index) {
      const std::optional<double> number = rows_.number(columns_[index]);
      if (!number) rows_.note_unreadable(columns_[index]);
      values[index] = number.value_or(0);
    }
    return values;
  }

 private:
  const Rows& rows_;
  std::array<size_t, Count> columns_{};
};

// A column of words, most of which are the same as in the row before, or the next one that an
// earlier table had.
class Words {
 public:
  Words(const Rows& rows, std::string_view heading, StringPool& strings)
      : rows_(rows), column_(rows.find({heading})), strings_(strings) {}
  StringId read() {
    const std::string_view text = rows_.text(column_);
    if (text == strings_.view(last_)) return last_;
    const auto next = static_cast<StringId>((static_cast<size_t>(last_) + 1) % strings_.size());
    return last_ = text == strings_.view(next) ? next : strings_.intern(text);
  }

 private:
  const Rows& rows_;
  size_t column_;
  StringPool& strings_;
  StringId last_ = StringId::kEmpty;
};

class Keys {
 public:
  Keys(const Rows& rows, StringPool& strings)
      : rows_(rows),
        step_(rows, "step", strings),
        name_(rows, "hccl_op_name", strings),
        group_(rows, "group_name", strings),
        type_(rows.find({"type"})) {}
  RecordKey read() {
    return {step_.read(), name_.read(), group_.read(), rows_.text(type_) == "p2p" ? 1U : 0U};
  }

 private:
  const Rows& rows_;
  Words step_, name_, group_;
  size_t type_;
};

int64_t to_ns(double microseconds) {
  // The limit keeps sums of steps from overflowing.
  constexpr double kMaxStepTimeUs = 1e11;
  return microseconds_to_ns(std::min(microseconds, kMaxStepTimeUs)).value_or(0);
}

void add_recorded_steps(const RankAnalysis& analysis, Trace& trace) {
  constexpr size_t kMaxSteps = 10'000;
  int64_t start_ns = trace.collectives.empty() ? 0 : trace.collectives.front().start_ns;
  trace.span = {start_ns, start_ns};
  for (const StepRecord& record : analysis.steps) {
    if (record.device != kNoPlace) trace.device = record.device;
    if (trace.steps.size() == kMaxSteps) break;
    const TimeSplit split{
        to_ns(record.us[StepRecord::kComputing]), to_ns(record.us[StepRecord::kExposed]),
        to_ns(record.us[StepRecord::kFree]), to_ns(record.us[StepRecord::kCommunication])};
    trace.span.end_ns += split.total_ns();
    trace.steps.push_back({std::string(analysis.strings.view(record.step)),
                           {std::exchange(start_ns, trace.span.end_ns), trace.span.end_ns},
                           kNoTime,
                           kNoTime,
                           split});
    trace.split += split;
    trace.step_origin = StepOrigin::kRecorded;
  }
}

// This follows torch_npu, which counts the time in receives as the bubble.
// Without a collective's tasks, the vendor's sums still tell the time in which nothing moved.
std::optional<int64_t> waited_ns_of(const CollectiveRecord& record, int64_t duration_ns) {
  const double transit_ms = record.ms[CollectiveRecord::kTransit];
  if (!(transit_ms > 0) && !(record.ms[CollectiveRecord::kWait] > 0)) return std::nullopt;
  return std::max<int64_t>(0,
                           std::min(duration_ns, to_ns(record.ms[CollectiveRecord::kWait] * 1e3)));
}

StepRecord record_of(const Trace& trace, const TraceStep& step, StringPool& strings) {
  const auto us = [](int64_t ns) { return static_cast<double>(ns) / 1e3; };
  double bubble_us = 0;
  for (const CollectiveRun& run : starting_in(trace.collectives, step.span)) {
    if (trace.strings.view(run.type) == "receive") bubble_us += us(run.duration_ns());
  }
  const TimeSplit& split = step.split;
  return {
      strings.intern(step.id),
      trace.device,
      {us(split.computing_ns), us(split.exposed_ns), us(split.communication_ns - split.exposed_ns),
       us(split.communication_ns), us(split.idle_ns), us(split.total_ns()) - bubble_us, bubble_us,
       std::max(0.0, us(split.exposed_ns) - bubble_us),
       step.host_start_ns == kNoTime ? 0 : us(step.span.start_ns - step.host_start_ns)}};
}

}  // namespace

void add_step_records(const Trace& trace, RankAnalysis& analysis) {
  for (const TraceStep& step : trace.steps) {
    analysis.steps.push_back(record_of(trace, step, analysis.strings));
  }
}

void read_step_times(Rows& rows, RankAnalysis& analysis) {
  const bool is_database = rows.find({"communication_not_overlapped"}) != Rows::kNoColumn;
  const size_t computing = rows.require({"Computing"});
  if (!is_database) rows.require({"Communication(Not Overlapped)"});
  rows.require({"Free"});
  const Numbers<9> times(
      rows,
      {"Computing", is_database ? "communication_not_overlapped" : "Communication(Not Overlapped)",
       "Overlapped", "Communication", "Free", "Stage", "Bubble",
       is_database ? "communication_not_overlapped_and_exclude_receive"
                   : "Communication(Not Overlapped and Exclude Receive)",
       "Preparing"});
  Words step(rows, "Step", analysis.strings);
  const size_t device = rows.find({"Device_id"});
  uint64_t timeless = 0;
  while (rows.next()) {
    const StepRecord record{step.read(), as_id(rows.number(device)).value_or(kNoPlace),
                            times.read()};
    if (is_database || rows.number(computing)) {
      analysis.steps.push_back(record);
    } else {
      ++timeless;
    }
  }
  if (is_database) return;
  rows.require_readable();
  if (timeless > 0)
    throw InputError(say("has {} without a computing time", how_many(timeless, "{} rows")));
}

void read_communication_tables(const TableFinder& find, RankAnalysis& analysis) {
  find("CommAnalyzerTime", [&](Rows& rows) {
    Keys keys(rows, analysis.strings);
    const Numbers<1> start(rows, {"start_timestamp"});
    const Numbers<5> times(
        rows, {"elapse_time", "transit_time", "wait_time", "synchronization_time", "idle_time"});
    while (rows.next())
      analysis.collectives.push_back({keys.read(), start.read()[0], times.read()});
  });
  find("CommAnalyzerBandwidth", [&](Rows& rows) {
    Keys keys(rows, analysis.strings);
    Words medium(rows, "transport_type", analysis.strings);
    const Numbers<7> numbers(rows, {"count", "transit_size", "transit_time", "bandwidth",
                                    "large_packet_ratio", "package_size", "total_duration"});
    while (rows.next()) {
      const auto [count, mb, ms, rate, share, size_mb, size_ms] = numbers.read();
      analysis.media.push_back({keys.read(), medium.read(), as_id(count).value_or(0), mb, ms, rate,
                                share, size_mb, size_ms});
    }
  });
  find("CommAnalyzerMatrix", [&](Rows& rows) {
    Keys keys(rows, analysis.strings);
    Words medium(rows, "transport_type", analysis.strings);
    Words collective(rows, "op_name", analysis.strings);
    const Numbers<4> numbers(rows, {"src_rank", "dst_rank", "transit_size", "transit_time"});
    while (rows.next()) {
      const auto [source, destination, mb, ms] = numbers.read();
      analysis.links.push_back({keys.read(), medium.read(), collective.read(),
                                as_id(source).value_or(kNoPlace),
                                as_id(destination).value_or(kNoPlace), mb, ms});
    }
  });
}

void keep_records_of(const Trace& trace, RankAnalysis& analysis) {
  const auto is_of_other_step = [&](StringId step) {
    std::string_view id = analysis.strings.view(step);
    take_prefix(id, "step");
    const auto own = std::ranges::find(trace.steps, id, &TraceStep::id);
    return own == trace.steps.end() || own->is_partial;
  };
  std::set<StringId> kept_runs;
  for (const CollectiveRun& run : trace.collectives) kept_runs.insert(run.name);
  const auto is_of_other_run = [&](const RecordKey& key) {
    const auto name = trace.strings.find(analysis.strings.view(key.name));
    return !name || !kept_runs.contains(*name);
  };
  std::erase_if(analysis.steps,
                [&](const StepRecord& each) { return is_of_other_step(each.step); });
  std::erase_if(analysis.links,
                [&](const LinkRecord& each) { return is_of_other_step(each.key.step); });
  std::erase_if(analysis.collectives, [&](const auto& each) { return is_of_other_run(each.key); });
  std::erase_if(analysis.media, [&](const auto& each) { return is_of_other_run(each.key); });
}

void add_link_totals(RankAnalysis& analysis) {
  StringPool& strings = analysis.strings;
  const auto is_total = [&](const LinkRecord& link) {
    return strings.view(link.key.name).ends_with("-total");
  };
  if (std::ranges::any_of(analysis.links, is_total)) return;
  std::map<std::tuple<StringId, StringId, uint32_t, uint32_t>, LinkRecord> totals;
  for (LinkRecord link : analysis.links) {
    const std::string type(split_collective_name(strings.view(link.key.name)).type);
    link.key.name = strings.intern(absl::AsciiStrToLower(type) + "-total");
    link.key.is_point_to_point = is_point_to_point(type) ? 1 : 0;
    const auto [total, is_new] =
        totals.try_emplace({link.key.group, link.key.name, link.source, link.destination}, link);
    if (is_new) continue;
    total->second.mb += link.mb;
    total->second.ms += link.ms;
  }
  analysis.links.clear();
  for (const auto& entry : totals) analysis.links.push_back(entry.second);
}

void complete_from_analysis(const RankAnalysis& analysis, Trace& trace) {
  const auto word = [&](StringId id) { return trace.strings.intern(analysis.strings.view(id)); };
  if (!trace.steps.empty()) {
    // A name has only the last digits of its group.
    IdMap<StringId> own_words;
    IdMap<std::pair<StringId, const CollectiveRecord*>> by_name;
    for (const CollectiveRecord& record : analysis.collectives) {
      StringId& group = own_words[static_cast<int64_t>(record.key.group)];
      if (group == StringId::kNotAvailable) group = word(record.key.group);
      by_name[static_cast<int64_t>(word(record.key.name))] = {group, &record};
    }
    for (CollectiveRun& run : trace.collectives) {
      const auto* recorded = by_name.find(static_cast<int64_t>(run.name));
      if (recorded == nullptr || run.is_kernel) continue;
      run.group = recorded->first;
      if (!run.waited_ns) run.waited_ns = waited_ns_of(*recorded->second, run.duration_ns());
    }
    return;
  }
  for (const CollectiveRecord& record : analysis.collectives) {
    const auto start_ns = microseconds_to_ns(record.start_us);
    if (!start_ns) continue;
    const std::string_view name = analysis.strings.view(record.key.name);
    trace.collectives.push_back(
        {{*start_ns, *start_ns + to_ns(record.ms[CollectiveRecord::kElapsed] * 1e3)},
         word(record.key.name),
         trace.strings.intern(split_collective_name(name).type),
         word(record.key.group)});
    CollectiveRun& run = trace.collectives.back();
    run.waited_ns = waited_ns_of(record, run.duration_ns());
  }
  std::ranges::stable_sort(trace.collectives, {}, &Work::start_ns);
  add_recorded_steps(analysis, trace);
}

}  // namespace npuprof::inline read
