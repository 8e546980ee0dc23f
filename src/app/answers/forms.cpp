#include "app/answers/forms.h"

#include "base/say.h"

namespace npuprof::inline app {
namespace {

constexpr size_t kMaxDamageOnScreen = 3, kMaxDamage = 100;

}  // namespace

void note_damage(const std::string& whole_path, const Finding& finding, Context& context) {
  if (finding.is_loss)
    context.damage.push_back(say("{}: {}; {}", whole_path, finding.cause, finding.effect));
}

void note_damage(const Gathered& gathered, Context& context) {
  for (const Phrase& cause : gathered.skipped)
    context.damage.push_back(say("{}; that rank is left out", cause));
  for (const Finding& finding : gathered.findings) note_damage(finding.path, finding, context);
}

Document new_document(Phrase title, Room room, const Context& context) {
  const std::span shown =
      first_of(context.damage, room == Room::kScreen ? kMaxDamageOnScreen : kMaxDamage);
  Document document{.title = std::move(title), .damage = {shown.begin(), shown.end()}};
  if (shown.size() < context.damage.size())
    document.damage.push_back(
        say("{} more; `npuprof check` lists them", context.damage.size() - shown.size()));
  return document;
}

JsonMembers common_members(const Phrase& verdict, std::span<const Phrase> caveats,
                           const Context& context) {
  return {{"schema_version", json_integer(kSchemaVersion)},
          {"verdict", json_string(verdict.in(context.language))},
          {"damage", phrases_json(first_of(context.damage, kMaxDamage), context.language)},
          {"caveats", phrases_json(caveats, context.language)}};
}

JsonMembers with_split(JsonMembers members, const TimeSplit& split) {
  members.insert(members.end(), {{"computing_us", json_microseconds(split.computing_ns)},
                                 {"exposed_communication_us", json_microseconds(split.exposed_ns)},
                                 {"idle_us", json_microseconds(split.idle_ns)},
                                 {"communication_us", json_microseconds(split.communication_ns)}});
  return members;
}

std::vector<Phrase> wait_series() { return {say("Transfer"), say("Waiting"), say("Not split")}; }

std::vector<Phrase> split_series() {
  return {say("Computing"), say("Exposed communication"), say("Idle")};
}

std::vector<std::pair<Phrase, Phrase>> common_terms() {
  return {{say("Kernel"), say("One task that computes on the device. A framework's operator "
                              "launches one or several.")},
          {say("Collective"), say("An exchange of data between ranks, such as an allReduce. It "
                                  "waits for its last rank, and then transfers.")},
          {say("Computing"), say("The time in which a kernel runs.")},
          {say("Exposed communication"), say("The time in which only collectives run. msprof calls "
                                             "it Communication (Not Overlapped).")},
          {say("Idle"), say("The time in which neither runs. msprof calls it Free.")},
          {say("Step"), say("One iteration of the job, from its first work on the device to the "
                            "next step's first work.")}};
}

}  // namespace npuprof::inline app
