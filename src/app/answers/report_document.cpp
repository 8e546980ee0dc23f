#include <algorithm>
#include <map>

#include "app/answers/forms.h"
#include "app/answers/report_sections.h"
#include "base/say.h"
#include "base/strings.h"

namespace npuprof::inline app {
namespace {

// Several instances of a server have the same ranks on other devices.
Phrase label_of(const RankReport& rank, std::span<const RankReport> all) {
  const auto is_same = [&](const RankReport& other) {
    return other.rank == rank.rank && other.run == rank.run;
  };
  return std::ranges::count_if(all, is_same) > 1 ? say("{} (device {})", rank.rank, rank.device)
                                                 : Phrase(std::to_string(rank.rank));
}

Phrase title_of(const RankReport& rank, std::span<const RankReport> all) {
  return rank.run.empty() ? say("Rank {}", label_of(rank, all))
                          : say("{}, rank {}", rank.run, label_of(rank, all));
}

// Each run has a row, however many ranks come before it.
Section overview(std::span<const RankReport> ranks, Room room) {
  constexpr size_t kMaxRows = 256;
  const bool has_runs = !ranks.front().run.empty();
  const size_t most_of_a_run = room == Room::kPage ? kMaxRows : has_runs ? 2 : 4;
  Section section{say("Where the time goes"), {}, {{field("run", "Run"), field("rank", "Rank")}}};
  add_split_fields(section.table.fields);
  section.bar_parts = split_series();
  // Runs may have recorded different numbers of steps.
  if (has_runs) {
    section.table.fields.insert(
        section.table.fields.end(),
        {field("steps", "Steps", Unit::kCount), field("step_us", "Mean step", Unit::kTime)});
  }
  int64_t longest_ns = 0;
  for (const RankReport& rank : ranks) longest_ns = std::max(longest_ns, rank.split.total_ns());
  std::map<std::string_view, size_t> ranks_by_run;
  for (const RankReport& rank : ranks) {
    const size_t place = ranks_by_run[rank.run]++;
    if (place >= most_of_a_run || (place > 0 && section.table.rows.size() >= kMaxRows)) continue;
    AnswerRow& row = section.table.rows.emplace_back(AnswerRow{{rank.run, label_of(rank, ranks)}});
    add_split(rank.split, static_cast<double>(longest_ns), row);
    if (!has_runs) continue;
    if (rank.step_origin != StepOrigin::kNone) {
      row.values.emplace_back(rank.steps);
      row.values.emplace_back(share_of(rank.split.total_ns(), rank.steps));
    }
    row.values.resize(section.table.fields.size());
  }
  if (has_runs) {
    section.lines = {say("{} with {} in all; --run and --ranks choose among them",
                         how_many(ranks_by_run.size(), "{} runs"),
                         how_many(ranks.size(), "{} ranks"))};
  } else if (ranks.size() > 1) {
    section.lines = {say(
        "{} ranks; --ranks chooses among them, and `npuprof cluster` compares them", ranks.size())};
  }
  return section;
}

// Returns nothing if all ranks have their details.
Phrase describe_left_out(std::span<const RankReport> ranks) {
  std::vector<uint32_t> numbers;
  for (const RankReport& rank : ranks) {
    if (!rank.details) numbers.push_back(rank.rank);
  }
  if (numbers.empty()) return {};
  if (!ranks.front().run.empty())
    return say("{} have only their time split here; --run and --ranks choose others.",
               how_many(numbers.size(), "{} ranks"));
  return say("Ranks {} have only their time split here; --ranks chooses others.",
             show_ranks(numbers));
}

std::vector<std::pair<Phrase, Phrase>> report_terms() {
  std::vector<std::pair<Phrase, Phrase>> terms = common_terms();
  terms.insert(
      terms.end(),
      {{say("At stake in all"),
        say("The time, over the whole recording, that a finding concerns.")},
       {say("Gain in a step"), say("How much shorter a step was when the recorded steps "
                                   "were replayed with that change. It is an estimate.")},
       {say("Bound"), say("The unit that limits a kernel: one that is busy, or near its "
                          "peak rate, for at least half of the time.")},
       {say("Headroom"), say("The time that would be saved if the kernels reached the chip's "
                             "peak rate, or kept their busiest pipe busy throughout.")},
       {say("MFU"), say("Model FLOP utilisation: the operations that were done, over "
                        "those that the chip could have done in that time.")}});
  return terms;
}

}  // namespace

Document report_document(std::span<const RankReport> ranks, Room room, const Context& context) {
  const RankReport& leading = leading_rank(ranks);
  Phrase facts = leading.chip;
  add_item(how_many(leading.kernels, "{} kernels"), facts);
  add_item(how_many(leading.collectives, "{} collectives"), facts);
  Document document = new_document(say("{}: {}", leading.path, facts), room, context);
  document.verdict = verdict_of(leading, ranks.size() > 1);
  document.caveats = leading.caveats;
  document.recorded_ns = leading.span.start_ns;
  document.terms = report_terms();
  document.sections = {overview(ranks, room)};
  if (context.is_in_viewer) document.sections.front().lines.clear();
  if (leading.details)
    std::ranges::move(sections_of(leading, room, context), std::back_inserter(document.sections));
  if (room == Room::kScreen) {
    document.sections.push_back({say("More"),
                                 {say("--all prints every table, and --html FILE draws them. "
                                      "`npuprof whatif` tries your own changes.")}});
    return document;
  }
  if (!leading.details) return document;
  if (ranks.size() > 1)
    document.caveats.push_back(say("The sections below describe {}.", title_of(leading, ranks)));
  if (const Phrase left_out = describe_left_out(ranks); !left_out.empty())
    document.caveats.push_back(left_out);
  for (const RankReport& rank : ranks) {
    if (!rank.details || &rank == &leading) continue;
    std::vector<Section> sections = sections_of(rank, room, context);
    sections.insert(sections.begin(), {say("Summary"), rank.caveats});
    sections.front().lines.insert(sections.front().lines.begin(), verdict_of(rank, true));
    for (Section& section : sections) {
      section.fold = title_of(rank, ranks);
      document.sections.push_back(std::move(section));
    }
  }
  return document;
}

}  // namespace npuprof::inline app
