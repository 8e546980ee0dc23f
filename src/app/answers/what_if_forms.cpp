#include "analyse/answers/finding_tables.h"
#include "app/answers/forms.h"
#include "base/say.h"

namespace npuprof::inline app {
namespace {

// Work that is nearer together than one part in this many of the step is drawn as one block.
constexpr double kBlocksAcross = 1500;

Phrase verdict_of(const WhatIf& rank) {
  const ReplayCheck& replay = rank.replay;
  if (rank.changes.rows.empty()) {
    return say("Unchanged, the replay gives {} for a step that was recorded as {} ({:.2f}% off).",
               show_time(replay.replayed_ns), show_time(replay.recorded_ns),
               100 * std::abs(share_of(replay.replayed_ns, replay.recorded_ns) - 1));
  }
  const Phrase range = show_range(rank.low_ns, rank.high_ns);
  return say("By estimate, a step would take {} instead of {} ({:+.1f}%).",
             range.empty() ? Phrase(show_time(rank.predicted_ns))
                           : say("{} ({})", show_time(rank.predicted_ns), range),
             show_time(replay.replayed_ns),
             100 * (share_of(rank.predicted_ns, replay.replayed_ns) - 1));
}

// Each block keeps the share of its width in which something really ran, so that idle time shows.
BlockChart chart_of(const WhatIf& rank) {
  BlockChart chart{{say("Computing"), say("Communication")},
                   {say("Recorded"), {}, say("Predicted"), {}}};
  int64_t last_ns = 0;
  for (const PlayedWork& work : rank.first_step)
    last_ns = std::max({last_ns, work.recorded.end_ns, work.predicted.end_ns});
  const double reach_ns = static_cast<double>(last_ns) / kBlocksAcross;
  std::array<BlockChart::Block, 4> open{};
  const auto close = [&](BlockChart::Block& block) {
    if (block.end_ns > block.start_ns) chart.blocks.push_back(block);
  };
  for (const PlayedWork& work : rank.first_step) {
    if (work.kind > 1) continue;
    for (const auto& [lane, span] :
         {std::pair(size_t{work.kind}, work.recorded), {2 + work.kind, work.predicted}}) {
      BlockChart::Block& block = open[lane];
      const auto start_ns = static_cast<double>(span.start_ns),
                 end_ns = static_cast<double>(span.end_ns);
      if (block.end_ns > block.start_ns && start_ns - block.end_ns < reach_ns) {
        block.end_ns = std::min(block.end_ns + end_ns - start_ns, std::max(block.end_ns, end_ns));
        continue;
      }
      close(block);
      block = {start_ns, end_ns, lane, work.kind};
    }
  }
  std::ranges::for_each(open, close);
  return chart;
}

}  // namespace

Document what_if_document(std::span<const WhatIf> ranks, Room room, const Context& context) {
  const WhatIf& first = ranks.front();
  Document document = new_document(
      say("{}: rank {}, a replay of {}", first.path, first.rank,
          how_many(std::max<int64_t>(1, std::llround(first.replay.steps)), "{} steps")),
      room, context);
  document.verdict = verdict_of(first);
  document.caveats = first.caveats;
  document.terms = common_terms();
  document.sections = {{say("Changes"), {}, first.changes}};
  if (room == Room::kPage)
    document.sections.push_back({say("The first step"), {}, {}, chart_of(first)});
  if (first.changes.rows.empty() && !context.is_in_viewer) {
    Section& offers = document.sections.emplace_back(
        Section{say("Changes to try on this recording"),
                {},
                {{field("option", "Option"), field("change", "Change")}}});
    for (const auto& [key, action] : first.offers) offers.table.add({"--fix " + key, action});
  }
  if (ranks.size() == 1) return document;
  Section& all = document.sections.emplace_back(
      Section{say("Each rank"),
              {},
              {{field("run", "Run"), field("rank", "Rank", Unit::kCount),
                field("replayed_step_us", "Step", Unit::kTime),
                field("predicted_step_us", "Predicted", Unit::kTime), field("", "Range")}}});
  all.lines = {say("Each rank is replayed alone. A job is as slow as its slowest rank.")};
  for (const WhatIf& rank : ranks)
    all.table.add({rank.run, rank.rank, rank.replay.replayed_ns, rank.predicted_ns,
                   show_range(rank.low_ns, rank.high_ns)});
  return document;
}

std::string what_if_json(std::span<const WhatIf> ranks, const Context& context) {
  const auto rank_json = [&](const WhatIf& rank) {
    return json_object(
        {{"run", json_name(rank.run)},
         {"rank", json_integer(rank.rank)},
         {"path", json_string(rank.path)},
         {"replayed_steps", json_real(rank.replay.steps)},
         {"recorded_step_us", json_microseconds(rank.replay.recorded_ns)},
         {"replayed_step_us", json_microseconds(rank.replay.replayed_ns)},
         {"predicted_step_us", json_microseconds(rank.predicted_ns)},
         {"predicted_low_us", json_microseconds(rank.low_ns)},
         {"predicted_high_us", json_microseconds(rank.high_ns)},
         {"gain_us_per_step", json_microseconds(rank.replay.replayed_ns - rank.predicted_ns)},
         {"changes", table_json(rank.changes, context.language)},
         {"caveats", phrases_json(rank.caveats, context.language)}});
  };
  JsonMembers members = common_members(verdict_of(ranks.front()), ranks.front().caveats, context);
  members.emplace_back("ranks", json_list(ranks, rank_json));
  return json_object(members);
}

}  // namespace npuprof::inline app
