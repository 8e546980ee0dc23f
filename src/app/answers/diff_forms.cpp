#include "app/answers/forms.h"
#include "base/say.h"

namespace npuprof::inline app {
namespace {

constexpr size_t kMaxInJson = 100;

struct AspectWords {
  const char *key, *title, *heading;
};
constexpr std::array<AspectWords, kAspects> kAspectWords = {
    {{"totals", to_say("In each step"), to_say("Time")},
     {"operators", to_say("By operator"), to_say("Type")},
     {"shapes", to_say("By shape"), to_say("Type and inputs")},
     {"framework_operators", to_say("By framework operator"), to_say("Operator")},
     {"modules", to_say("By module"), to_say("Module")},
     {"apis", to_say("By API"), to_say("Call")},
     {"collectives", to_say("By collective"), to_say("Type")},
     {"counters", to_say("Busy time of each pipe"), to_say("Type and pipe")}}};

Phrase word_for(Verdict verdict) {
  constexpr std::array kWords = {to_say("slower"),     to_say("faster"),      to_say("noise"),
                                 to_say("untested"),   to_say("only before"), to_say("only after"),
                                 to_say("negligible"), to_say("unclear")};
  return say(kWords[static_cast<size_t>(verdict)]);
}

void add_row(const Difference& change, bool is_total, AnswerTable& table) {
  const auto time = [](const PerStep& side) {
    return side.steps == 0 ? Value() : Value(side.mean_ns);
  };
  const double before = change.before.mean_count, after = change.after.mean_count;
  const Phrase count = is_total          ? Phrase()
                       : before == after ? Phrase(fmt::format("{:.5g}", before))
                                         : say("{} to {}", fmt::format("{:.5g}", before),
                                               fmt::format("{:.5g}", after));
  table
      .add({is_total ? say(change.name) : Phrase(change.name), time(change.before),
            time(change.after), change.difference_ns(),
            change.after.steps > 0 ? change.percent() : std::nullopt, word_for(change.verdict),
            count})
      .is_bad = change.verdict == Verdict::kSlower ||
                (change.verdict == Verdict::kUnclear && change.difference_ns() > 0);
}

std::string change_json(const Difference& change) {
  const auto side = [](const PerStep& time) {
    if (time.steps == 0) return std::string("null");
    return json_object(
        {{"mean_us", json_microseconds(time.mean_ns)},
         {"deviation_us", time.steps < 2 ? "null" : json_microseconds(std::sqrt(time.variance))},
         {"count", json_real(time.mean_count)}});
  };
  return json_object({{"name", json_name(change.name)},
                      {"before", side(change.before)},
                      {"after", side(change.after)},
                      {"change_us", json_microseconds(change.difference_ns())},
                      {"change_percent", json_real(change.percent())},
                      {"verdict", json_string(word_for(change.verdict).english())}});
}

JsonMembers members_of(const Diff& diff, Language language) {
  const auto side = [](const DiffSide& each) {
    return json_object({{"path", json_string(each.path)},
                        {"rank", json_integer(each.rank)},
                        {"gpu", fmt::to_string(each.is_gpu)},
                        {"steps", json_integer(each.steps)}});
  };
  const auto bytes = [](const DiffSide& each) {
    return each.peak_bytes ? fmt::format("{:.0f}", *each.peak_bytes) : "null";
  };
  JsonMembers members = {{"run", json_name(diff.run)},
                         {"phase", json_name(name_of(diff.before.phase).view())},
                         {"compares_totals", fmt::to_string(diff.has_totals)},
                         {"before", side(diff.before)},
                         {"after", side(diff.after)},
                         {"notes", phrases_json(diff.notes, language)},
                         {"memory", json_object({{"peak_bytes_before", bytes(diff.before)},
                                                 {"peak_bytes_after", bytes(diff.after)}})}};
  for (size_t index = 0; index < kAspects; ++index) {
    const Diff::OfAspect& aspect = diff.aspects[index];
    members.emplace_back(
        kAspectWords[index].key,
        json_object({{"matched", json_list(first_of(aspect.matched, kMaxInJson), change_json)},
                     {"unmatched", json_list(first_of(aspect.unmatched, kMaxInJson), change_json)},
                     {"unmatched_count", json_integer(aspect.unmatched.size())},
                     {"matched_share_before", json_real(aspect.matched_before)},
                     {"matched_share_after", json_real(aspect.matched_after)}}));
  }
  return members;
}

Section sides_section(const Diff& diff) {
  const auto describe = [](const DiffSide& side) {
    return say("{} (rank {}, {})", side.path, side.rank,
               side.work.is_loop ? how_many(side.steps, "{} repetitions")
                                 : how_many(side.steps, "{} steps"));
  };
  Section section{
      say("Compared"),
      {say("Before: {}", describe(diff.before)), say("After:  {}", describe(diff.after))}};
  if (diff.before.peak_bytes && diff.after.peak_bytes) {
    section.lines.push_back(
        say("Peak memory: {} before, {} after ({:+.1f}%)", show_bytes(*diff.before.peak_bytes),
            show_bytes(*diff.after.peak_bytes),
            100 * (share_of(*diff.after.peak_bytes, *diff.before.peak_bytes) - 1)));
  }
  section.lines.insert(section.lines.end(), diff.notes.begin(), diff.notes.end());
  return section;
}

Section aspect_section(const Diff& diff, size_t index, Room room) {
  const Diff::OfAspect& aspect = diff.aspects[index];
  const bool is_total = static_cast<Aspect>(index) == Aspect::kTotal;
  Section section{is_total && diff.has_totals ? say("In all") : say(kAspectWords[index].title),
                  {},
                  {{{"name", kAspectWords[index].heading, Unit::kText},
                    field("before_us", "Before", Unit::kTime),
                    field("after_us", "After", Unit::kTime),
                    field("change_us", "Change", Unit::kTimeChange),
                    field("change_percent", "Percent", Unit::kPercentChange),
                    field("verdict", "Verdict", Unit::kWord),
                    field("count", "Count")}}};
  if (diff.before.times[index].empty() != diff.after.times[index].empty() &&
      room == Room::kScreen && index != static_cast<size_t>(Aspect::kCollective)) {
    section.lines = {say("Only one side has recorded this.")};
    return section;
  }
  for (const Difference& change : first_of(aspect.matched, room == Room::kPage ? 25
                                                           : is_total          ? 4
                                                                               : 3)) {
    // A screen has room only for what changed.
    const bool is_quiet =
        change.verdict == Verdict::kNoise || change.verdict == Verdict::kNegligible;
    if (room == Room::kPage || is_total || !is_quiet) add_row(change, is_total, section.table);
  }
  for (const Difference& change : first_of(aspect.unmatched, room == Room::kPage ? 25 : 2))
    add_row(change, is_total, section.table);
  if (!aspect.unmatched.empty()) {
    section.lines = {
        say("Only one side has {} of these. They take {} of the time before, and {} after.",
            aspect.unmatched.size(), show_share(1 - aspect.matched_before),
            show_share(1 - aspect.matched_after))};
  }
  return section;
}

void add_sections(const Diff& diff, Room room, bool is_brief, Document& document) {
  Phrase prefix = diff.run;
  prefix.append(say(name_of(diff.before.phase).view()), {", ", "，"});
  const auto add = [&](Section section) {
    if (!prefix.empty()) section.title = say("{}: {}", prefix, section.title);
    document.sections.push_back(std::move(section));
  };
  if (!is_brief) add(sides_section(diff));
  for (size_t index = 0; index < (is_brief && room == Room::kScreen ? 2 : kAspects); ++index)
    add(aspect_section(diff, index, room));
}

// Without a gate, it is the verdict of the run or phase whose step rose most.
Phrase verdict_of(const Comparison& comparison) {
  if (comparison.gate) return comparison.gate->verdict;
  const Diff* worst = &comparison.diffs.front();
  const auto weight = [](const Diff& diff) {
    const Difference& step = diff.aspects.front().matched.front();
    return std::pair(step.verdict != Verdict::kNoise && step.verdict != Verdict::kNegligible,
                     step.percent());
  };
  for (const std::vector<Diff>* all : {&comparison.diffs, &comparison.prefills}) {
    for (const Diff& diff : *all)
      worst = weight(diff).first && weight(diff) > weight(*worst) ? &diff : worst;
  }
  Phrase where = worst->run;
  where.append(say(name_of(worst->before.phase).view()), {", ", "，"});
  return where.empty() ? worst->verdict : say("{} ({})", worst->verdict, where);
}

// The last two folders tell most recordings apart.
std::string name_of_side(const DiffSide& side) {
  const std::filesystem::path path(side.path);
  return path.parent_path().filename() / path.filename();
}

}  // namespace

Document diff_document(const Comparison& comparison, Room room, const Context& context) {
  Document document =
      new_document(say("What changed from {} to {}", name_of_side(comparison.diffs.front().before),
                       name_of_side(comparison.diffs.front().after)),
                   room, context);
  document.verdict = verdict_of(comparison);
  document.recorded_ns = comparison.diffs.front().after.start_ns;
  document.terms = common_terms();
  document.terms.insert(
      document.terms.end(),
      {{say("noise"), say("The steps differ among themselves by enough to explain the change.")},
       {say("negligible"),
        say("The change is real, but under 1% of that row's time or 0.1% of a step.")},
       {say("unclear"),
        say("The change is large, but the steps vary too much to be sure of it.")}});
  if (const std::optional<Gate>& gate = comparison.gate) {
    document.is_alarming = gate->result != GateResult::kPassed;
    document.sections.push_back(
        {say("Gate"), gate->notes, gate->checks.first(room == Room::kPage ? SIZE_MAX : 4)});
  } else {
    document.is_alarming =
        comparison.diffs.front().aspects.front().matched.front().verdict == Verdict::kSlower;
  }
  for (const Diff& diff : comparison.diffs) add_sections(diff, room, false, document);
  for (const Diff& diff : comparison.prefills) add_sections(diff, room, true, document);
  return document;
}

std::string diff_json(const Comparison& comparison, const Context& context) {
  const std::optional<Gate>& gate = comparison.gate;
  JsonMembers members = common_members(
      verdict_of(comparison), gate ? std::span(gate->notes) : std::span<const Phrase>(), context);
  members.insert(
      members.end(),
      {{"gate", gate ? json_string(kGateResultNames[static_cast<size_t>(gate->result)]) : "null"},
       {"gate_checks", gate ? table_json(gate->checks, context.language) : "[]"}});
  std::ranges::move(members_of(comparison.diffs.front(), context.language),
                    std::back_inserter(members));
  const auto as_object = [&](const Diff& each) {
    return json_object(members_of(each, context.language));
  };
  if (comparison.diffs.size() > 1)
    members.emplace_back("runs", json_list(comparison.diffs, as_object));
  members.emplace_back("prefill", json_list(comparison.prefills, as_object));
  return json_object(members);
}

}  // namespace npuprof::inline app
