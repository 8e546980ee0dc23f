#include "app/answers/report_sections.h"

#include <algorithm>
#include <numeric>

#include "app/answers/forms.h"
#include "app/answers/report_charts.h"
#include "base/say.h"

namespace npuprof::inline app {
namespace {

// An unchanged replay that is further than this from the recorded step makes its gains doubtful.
constexpr double kTrustedReplayError = 0.02;
// Replayed steps that exceed the device's time by this share need a word on why.
constexpr double kNoticeableLead = 0.02;

class RankWriter {
 public:
  RankWriter(const RankReport& rank, Room room, const Context& context)
      : rank_(rank), details_(*rank.details), is_page_(room == Room::kPage), context_(context) {}

  std::vector<Section> write() && {
    add_plan();
    add_findings();
    add_steps();
    if (is_page_) {
      add_layers();
      add_modules();
    }
    add_kernels();
    if (is_page_) {
      add(say("Collectives"), details_.collectives).bar_parts = wait_series();
      add(say("Waiting and transfer, by group and peer"),
          details_.peers.showing(
              {"group_name", "", "count", "total_us", "waited_us", "transfer_us", "bytes"}))
          .bar_parts = wait_series();
      add_idle_time();
      add_memory();
    }
    add(say("Not recorded"), details_.unanswered);
    return std::move(sections_);
  }

 private:
  Section& add(Phrase title, AnswerTable table = {}) {
    table.origin_ns = rank_.origin_ns;
    return sections_.emplace_back(Section{std::move(title), {}, std::move(table)});
  }

  void add_plan() {
    if (details_.plan.rows.empty()) return;
    const ReplayCheck& replay = details_.replay.value();
    Section& section = add(say("Plan"), details_.plan);
    section.lines = {
        say("Estimated by a replay of {}. Each gain is what is left after the changes above it.",
            details_.repetitions > 0
                ? how_many(std::llround(replay.steps), "{} repetitions")
                : how_many(std::max<int64_t>(1, std::llround(replay.steps)), "{} steps"))};
    if (const double error = share_of(replay.replayed_ns, replay.recorded_ns) - 1;
        std::abs(error) > kTrustedReplayError)
      section.lines.push_back(
          say("Even unchanged, the replay is {:+.1f}% off the recorded step, so take these gains "
              "with care.",
              100 * error));
    if (!is_page_) return;
    section.bar_parts = {say("Step after it"), say("Further gain")};
    if (replay.recorded_ns * replay.steps >
        (1 + kNoticeableLead) * static_cast<double>(rank_.split.total_ns()))
      add_sentence(say("These steps include the host's time before the first kernel."),
                   section.lines.front());
    for (AnswerRow& row : section.table.rows) add_assumption(section.table, row);
  }

  static void add_assumption(const AnswerTable& table, AnswerRow& row) {
    if (const auto* assumption = std::get_if<Phrase>(&table.at(row, "assumption").data))
      add_sentence(say("Assumed: {}", *assumption), row.detail);
  }

  // A screen has the advice in the plan, and only lists what the plan leaves out.
  void add_findings() {
    AnswerTable findings = details_.findings;
    if (is_page_) {
      for (AnswerRow& row : findings.rows) add_assumption(findings, row);
      Section& section = add(say("All findings"), std::move(findings));
      section.lines = {say("Each gain is an estimate for that change alone.")};
      section.bar_parts = {say("Likely gain"), {}, say("Largest gain")};
      if (details_.findings.rows.empty()) sections_.pop_back();
      return;
    }
    const AnswerTable& plan = details_.plan;
    std::erase_if(findings.rows, [&](const AnswerRow& finding) {
      return std::ranges::any_of(plan.rows, [&](const AnswerRow& step) {
        return step.detail.english().starts_with(findings.at(finding, "summary").text());
      });
    });
    findings =
        findings.first(plan.rows.empty() ? 4 : 3).showing({"gain_us_per_step", "", "summary"});
    for (AnswerRow& row :
         std::span(findings.rows).subspan(plan.rows.empty() ? findings.rows.size() : 0))
      row.detail = {};
    add(plan.rows.empty() ? say("Findings") : say("Other findings"), std::move(findings));
  }

  Phrase describe_steps() const {
    if (details_.repetitions > 0)
      return say("A loop over one operator: {}, median {}",
                 how_many(details_.repetitions, "{} repetitions"),
                 show_time(details_.median_step_ns));
    if (rank_.step_origin == StepOrigin::kNone)
      return say("No steps are marked, and none could be inferred");
    Phrase text = how_many(rank_.steps, "{} steps");
    if (rank_.step_origin == StepOrigin::kInferred)
      add_item(say("inferred from the order of kernels"), text);
    if (rank_.step_origin == StepOrigin::kRecorded) add_item(say("from the vendor's sums"), text);
    if (details_.added_steps > 0)
      add_item(say("{} of them unmarked and inferred", details_.added_steps), text);
    if (details_.prefill_steps > 0)
      add_item(say("{} prefill, {} decode", details_.prefill_steps,
                   rank_.steps - details_.prefill_steps),
               text);
    add_item(say("median {}", show_time(details_.median_step_ns)), text);
    return text;
  }

  Phrase describe_layers() const {
    Phrase text;
    const AnswerTable& layers = details_.layers;
    for (const AnswerRow& row : layers.rows) {
      const auto number = [&](const char* key) { return layers.at(row, key).number().value_or(0); };
      Phrase kind = say("{} layers of {} kernels", number("layers"), number("kernels_each"));
      if (number("backward_kernels_each") > 0)
        add_item(say("and {} backward", number("backward_kernels_each")), kind);
      if (number("times_per_step") > 1)
        add_item(say("{} times in a step", number("times_per_step")), kind);
      text.append(kind, {"; ", "；"});
    }
    return text;
  }

  // The device's span begins at the first kernel, but the host's step begins earlier.
  Phrase describe_first_step() const {
    const AnswerTable& steps = details_.steps;
    const std::optional<double> host_ns = steps.at(steps.rows.front(), "host_duration_us").number();
    const int64_t lead_ns =
        std::reduce(details_.before_first_work_ns.begin(), details_.before_first_work_ns.end());
    if (!host_ns || lead_ns == 0) return {};
    const auto* const cause = std::ranges::max_element(details_.before_first_work_ns);
    return say(
        "Step {} lasts {} on the host. {} of that precede its first kernel (main cause: {}), and "
        "are not in the times above.",
        steps.at(steps.rows.front(), "step").text(), show_time(*host_ns), show_time(lead_ns),
        say(kGapCauseNames[cause - details_.before_first_work_ns.begin()]));
  }

  void add_steps() {
    if (rank_.steps == 0) return;
    Section& section = add(say("Steps"), details_.phases);
    section.bar_parts = split_series();
    section.lines = {describe_steps()};
    section.lines.back().append(describe_layers(), {"; ", "；"});
    if (const Phrase first = describe_first_step(); !first.empty()) section.lines.push_back(first);
    if (!is_page_ || rank_.steps < 2) return;
    Section& each = details_.phases.rows.empty() ? section : add(say("Each step"));
    each.table = details_.steps;
    each.chart = step_chart(details_.steps);
    each.folds_table = true;
  }

  void add_layers() {
    Section& section = add(say("The typical layer"), details_.typical_layer);
    if (section.table.rows.empty()) return;
    section.chart = layer_chart(section.table);
    section.folds_table = true;
    add(say("Outside the layers"), details_.outside_layers);
  }

  void add_modules() {
    for (const auto& [kind, title] : {std::pair("module", say("Modules")),
                                      {"range", say("Marked ranges")},
                                      {"line", say("Lines of Python")}}) {
      AnswerTable table = details_.modules;
      const std::string_view wanted = kind;
      std::erase_if(table.rows, [&](const AnswerRow& row) {
        return details_.modules.at(row, "kind").text() != wanted;
      });
      Section& section = add(title, wanted == "module" ? table : table.first(12));
      section.bar_parts = {say("forward"), say("backward")};
      if (wanted != "module" || table.rows.empty()) continue;
      section.chart = flame_chart(table);
      section.folds_table = true;
    }
  }

  Phrase describe_peaks() const {
    const Peaks& peaks = details_.peaks;
    Phrase text;
    if (const Utilisation& use = details_.utilisation; use.mfu) {
      text = say("MFU {}, from the kernels that take {} of all kernel time.", show_share(*use.mfu),
                 show_share(use.covered_share));
      if (use.uncounted_cube_share >= 0.01)
        add_sentence(say("Matrix products and attention that take another {} have no FLOP count.",
                         show_share(use.uncounted_cube_share)),
                     text);
    }
    if (peaks.teraflops > 0)
      add_sentence(say("The peak is {:.0f} TFLOP/s.", peaks.teraflops), text);
    if (peaks.assumes_bandwidth)
      add_sentence(
          say("{:.0f} GB/s is assumed, from the chip's cores and clock.", peaks.gigabytes_per_s),
          text);
    if (peaks.gigabytes_per_s == 0)
      add_sentence(context_.is_in_viewer ? say("The peak bandwidth is unknown.")
                                         : say("The peak bandwidth is unknown; give --peak-gbps."),
                   text);
    return text;
  }

  void add_kernels() {
    const bool has_shapes = !details_.kernels_by_shape.rows.empty();
    Section& by_type = add(say("Kernels by type"),
                           is_page_ ? details_.kernels_by_type
                                    : details_.kernels_by_type.first(4).showing(
                                          {"type", "count", "total_us", "p50_us", "bound",
                                           "busiest_pipe", "bound_share", "tflops", "gb_per_s"}));
    if (has_shapes) by_type.lines = {describe_peaks()};
    if (!is_page_) return;
    add(say("Kernels by phase"), details_.kernels_by_phase.first(20));
    Section& by_shape = add(say("Kernels by shape"),
                            details_.kernels_by_shape.showing(
                                {"type", "count", "total_us", "p50_us", "bound", "busiest_pipe",
                                 "bound_share", "tflops", "gb_per_s", "headroom_us", "shapes"}));
    if (Roofline roofline = roofline_of(details_.kernels_by_shape, details_.peaks);
        !roofline.points.empty())
      by_shape.chart = std::move(roofline);
  }

  void add_idle_time() {
    AnswerTable causes{{field("cause", "Cause", Unit::kWord),
                        field("idle_us", "Idle", Unit::kTimeOfWhole),
                        field("before_first_kernel_us", "Before the first kernel", Unit::kTime)}};
    for (size_t cause = 0; cause < kGapCauseNames.size(); ++cause) {
      const int64_t ns = details_.idle_ns[cause], before_ns = details_.before_first_work_ns[cause];
      if (ns + before_ns == 0) continue;
      AnswerRow& row =
          causes.add({say(kGapCauseNames[cause]), ns, before_ns > 0 ? Value(before_ns) : Value()});
      row.whole_ns = static_cast<double>(rank_.split.idle_ns);
      row.bar = {0, 0, share_of(ns, rank_.split.idle_ns)};
    }
    std::ranges::stable_sort(causes.rows, std::greater(),
                             [](const AnswerRow& row) { return row.bar.back(); });
    add(say("Idle time by cause"), std::move(causes));
    add(say("Largest idle gaps"), details_.gaps);
  }

  void add_memory() {
    const MemoryUse& memory = details_.memory;
    if (!memory.peak) return;
    Section& section =
        add(say("Memory"), {{field("kind", "At the peak", Unit::kWord), field("name", "Held by"),
                             field("bytes", "Size", Unit::kBytes)}});
    const std::string when = show_time(memory.peak->time_ns - rank_.origin_ns);
    section.lines = {memory.allocated.empty() ? say("The process held {} at its peak, after {}.",
                                                    show_bytes(memory.peak->value), when)
                                              : say("{} were allocated at the peak, after {}.",
                                                    show_bytes(memory.peak->value), when)};
    section.chart = memory_chart(memory, rank_.origin_ns);
    for (const NamedBytes& each : memory.holders) {
      const bool is_rest = each.name == kHeldFromBefore || each.name == kHeldByOthers;
      section.table.add(
          {say("operator"), is_rest ? say(each.name) : Phrase(each.name), each.bytes});
    }
    for (const NamedBytes& each : memory.modules)
      section.table.add({say("CANN module"), each.name, each.bytes});
  }

  const RankReport& rank_;
  const RankDetails& details_;
  bool is_page_;
  const Context& context_;
  std::vector<Section> sections_;
};

}  // namespace

const RankReport& leading_rank(std::span<const RankReport> ranks) {
  const auto has_findings = [](const RankReport& rank) {
    return rank.details && rank.details->replay;
  };
  const auto found = std::ranges::find_if(ranks, has_findings);
  const auto with_details =
      std::ranges::find_if(ranks, [](const RankReport& rank) { return rank.details.has_value(); });
  return found != ranks.end()          ? *found
         : with_details != ranks.end() ? *with_details
                                       : ranks.front();
}

Phrase verdict_of(const RankReport& rank, bool names_rank) {
  const TimeSplit& split = rank.split;
  if (split.total_ns() == 0) return say("The device ran no kernel or collective.");
  const Phrase who = names_rank ? say("Rank {}", rank.rank) : say("The device");
  const auto share = [&](int64_t ns) { return std::lround(100 * share_of(ns, split.total_ns())); };
  Phrase text =
      split.exposed_ns == 0
          ? say("{} computes {}% of the time and is idle {}%.", who, share(split.computing_ns),
                share(split.idle_ns))
          : say("{} computes {}% of the time, only communicates {}% and is idle {}%.", who,
                share(split.computing_ns), share(split.exposed_ns), share(split.idle_ns));
  if (!rank.details || !rank.details->replay) return text;
  const RankDetails& details = *rank.details;
  if (details.plan.rows.empty()) {
    add_sentence(say("No change is estimated to gain 1%."), text);
    return text;
  }
  const Phrase what = details.repetitions > 0                 ? say("a repetition")
                      : rank.step_origin == StepOrigin::kNone ? say("the whole recording")
                                                              : say("a step");
  add_sentence(
      say("The plan would take {} from {} to about {}.", what,
          show_time(details.replay->replayed_ns),
          show_time(details.plan.at(details.plan.rows.back(), "step_us").number().value_or(0))),
      text);
  return text;
}

std::vector<Section> sections_of(const RankReport& rank, Room room, const Context& context) {
  return RankWriter(rank, room, context).write();
}

}  // namespace npuprof::inline app
