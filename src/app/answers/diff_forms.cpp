#include "analyse/answers/diff.h"
#include "app/answers/documents.h"
#include "app/answers/forms.h"
#include "base/strings.h"

namespace npuprof::inline app {
namespace {

constexpr size_t kMaxInJson = 100;

struct AspectWords {
  const char *key, *title, *heading;
};
constexpr std::array<AspectWords, kAspects> kAspectWords = {
    {{"totals", "In each step", "Time"},
     {"operators", "By operator", "Type"},
     {"shapes", "By shape", "Type and inputs"},
     {"framework_operators", "By framework operator", "Operator"},
     {"apis", "By API", "Call"},
     {"collectives", "By collective", "Type"}}};

const char* word_for(Verdict verdict) {
  constexpr std::array kWords = {"slower",   "faster",      "noise",
                                 "untested", "only before", "only after"};
  return kWords[static_cast<size_t>(verdict)];
}

GridRow change_row(const Change& change) {
  const auto time = [](const PerStep& side) {
    return side.steps == 0 ? "" : show_time(side.mean_ns);
  };
  const double before = change.before.mean_count;
  const double after = change.after.mean_count;
  const bool has_both = change.after.steps > 0 && change.percent();
  return {{change.name, time(change.before), time(change.after),
           (change.difference_ns() > 0 ? "+" : "") + show_time(change.difference_ns()),
           has_both ? fmt::format("{:+.1f}%", *change.percent()) : "", word_for(change.verdict),
           before == after ? fmt::format("{:.5g}", before)
                           : fmt::format("{:.5g} to {:.5g}", before, after)}};
}

std::string change_json(const Change& change) {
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
                      {"verdict", json_string(word_for(change.verdict))}});
}

JsonMembers members_of(const Diff& diff) {
  const auto side = [](const DiffSide& each) {
    return json_object({{"path", json_string(each.path)},
                        {"rank", json_integer(each.rank)},
                        {"gpu", fmt::to_string(each.is_gpu)},
                        {"steps", json_integer(each.steps)}});
  };
  JsonMembers members = {{"run", json_name(diff.run)},
                         {"before", side(diff.before)},
                         {"after", side(diff.after)},
                         {"notes", json_list(diff.notes, json_string)}};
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

}  // namespace

Document diff_document(const Diff& diff, Room room) {
  const auto describe = [](const char* word, const DiffSide& side) {
    return fmt::format("{} {} (rank {}, {})", word, side.path, side.rank,
                       side.has_steps ? counted(side.steps, "step") : "no steps");
  };
  Document document{
      "What changed",
      {{"Compared", {describe("Before:", diff.before), describe("After: ", diff.after)}}}};
  for (const std::string& note : diff.notes) document.sections.front().lines.push_back(note);
  for (size_t index = 0; index < kAspects; ++index) {
    const Diff::OfAspect& aspect = diff.aspects[index];
    Section section{
        kAspectWords[index].title,
        {},
        {{kAspectWords[index].heading, ">Before", ">After", ">Change", ">", "Verdict", ">Count"}}};
    for (const Change& change : first_of(aspect.matched, room == Room::kPage ? 25 : 4))
      section.grid.rows.push_back(change_row(change));
    for (const Change& change : first_of(aspect.unmatched, room == Room::kPage ? 25 : 2))
      section.grid.rows.push_back(change_row(change));
    if (!aspect.unmatched.empty()) {
      section.lines = {fmt::format("No match for {}: {} of the time before, and {} after",
                                   aspect.unmatched.size(), show_share(1 - aspect.matched_before),
                                   show_share(1 - aspect.matched_after))};
    }
    document.sections.push_back(std::move(section));
  }
  return document;
}

Document diff_document(std::span<const Diff> diffs, Room room) {
  Document all;
  for (const Diff& diff : diffs) {
    Document one = diff_document(diff, room);
    all.title = one.title;
    for (Section& section : one.sections) {
      if (diffs.size() > 1) section.title.insert(0, diff.run + ": ");
      all.sections.push_back(std::move(section));
    }
  }
  return all;
}

std::string diff_json(std::span<const Diff> diffs) {
  JsonMembers members = members_of(diffs.front());
  if (diffs.size() > 1) {
    members.emplace_back(
        "runs", json_list(diffs, [](const Diff& each) { return json_object(members_of(each)); }));
  }
  return json_object(members);
}

}  // namespace npuprof::inline app
