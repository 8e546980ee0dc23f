#include "app/server/health_panel.h"

#include "analyse/advice.h"
#include "app/server/panels.h"
#include "base/say.h"
#include "write/json_text.h"

namespace npuprof::inline app::server {
namespace {

Section findings_section(Phrase title, const Health& health, bool losses) {
  Section section{std::move(title),
                  {},
                  {{field("file", "File"), field("cause", "Cause"), field("effect", "Effect")}}};
  for (const Finding& each : health.findings) {
    if (each.is_loss == losses) section.table.add({each.path, each.cause, each.effect});
  }
  return section;
}

std::vector<Phrase> describe_input(const OpenRank& rank) {
  const TimelineIndex& index = rank.index;
  const Trace& trace = rank.traces.front();
  Phrase facts = rank.input.recording() != nullptr ? say("Raw data") : say("An export");
  for (const std::string& fact : {trace.chip, trace.host_name}) {
    if (!fact.empty()) add_item(fact, facts);
  }
  std::vector<Phrase> lines = {rank.input.input().path.string(),
                               say("{}, with {} on {}.", facts, how_many(index.events, "{} events"),
                                   how_many(index.tracks.size(), "{} tracks"))};
  for (const Lack& lack : trace.lacks) lines.push_back(say("It cannot hold {}.", lack.description));
  if (index.strays > 0)
    lines.push_back(say("The timeline leaves out {} a month or more from the rest.",
                        how_many(index.strays, "{} events")));
  if (index.too_deep > 0)
    lines.push_back(say("The timeline leaves out {} nested more than {} deep.",
                        how_many(index.too_deep, "{} slices"), TimelineIndex::kMaxLanes));
  return lines;
}

Section advice_section(const OpenRank& rank) {
  Section section{say("Not recorded"),
                  {},
                  {{field("data", "Data"), field("msprof", "Option of msprof"),
                    field("framework", "In a framework")}}};
  const Recording* recording = rank.input.recording();
  if (recording == nullptr || recording->profile() == nullptr) return section;
  for (const Advice& each : recording_advice(*recording->profile(), rank.traces.front().options))
    section.table.add({say(each.missing), each.msprof_option, each.framework_option});
  return section;
}

Section sources_section(const Health& health) {
  Section section{
      say("Sources"),
      {},
      {{field("source", "Source"), field("holds", "Holds"), field("slices", "Slices", Unit::kCount),
        field("bytes", "Size", Unit::kBytes), field("records", "Records", Unit::kCount)}}};
  for (const SourceSummary& each : health.sources) {
    const std::string name = each.folder + "/" + each.stem;
    section.table
        .add({each.is_damaged ? say("{} (damaged)", name) : name,
              each.holds.empty() ? say("(no decoder)") : say(each.holds), each.slices, each.bytes,
              each.records})
        .is_bad = each.is_damaged;
  }
  return section;
}

}  // namespace

std::string health_json(OpenRank& rank, Language language) {
  const std::lock_guard lock(rank.input_mutex);
  const Health& health = rank.input.health();
  const Document document{
      .title = say("Health"),
      .verdict = health.has_loss() ? say("This input is damaged") : say("This input is sound"),
      .is_alarming = health.has_loss(),
      .caveats = describe_input(rank),
      .sections = {findings_section(say("Damage"), health, true),
                   findings_section(say("Notes"), health, false), advice_section(rank),
                   sources_section(health)}};
  return json_object({{"html", html_member(document, language)}});
}

}  // namespace npuprof::inline app::server
