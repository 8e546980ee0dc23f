#include "model/flows.h"

#include <numeric>

#include "layout/host_records.h"

namespace npuprof::inline model {
namespace {

CallSelection select_calls(const Profile& profile, const TimelineDialect& dialect) {
  if (!dialect.omits_calls_begun_before_start) {
    return CallSelection::ending_after(profile.calls, profile.session.start_ns);
  }
  const Session& session = profile.devices.empty() ? profile.session : profile.devices[0].session;
  return CallSelection::starting_after(profile.calls,
                                       session.start_ns - shift_ns(dialect, profile.session));
}

// For FlowStyle::kFromLaunch: the calls of collectives, and of copies that have no task here.
std::vector<bool> calls_with_bare_arrows(const Profile& profile) {
  const Launches& launches = profile.launches;
  std::vector<bool> has_arrow(profile.calls.size());
  const auto mark = [&](Row call, bool value) {
    if (call != kNoRow) has_arrow[call] = value;
  };
  const std::optional<StringId> copy_type = profile.strings.find("MEMCPY_ASYNC");
  const std::optional<ChosenIterations>& chosen = profile.dialect.timeline.chosen;
  for (Row row = 0; row < launches.size(); ++row) {
    const bool is_listed =
        !chosen || chosen->model == kNoModel || chosen->model == launches.model[row];
    if (launches.type[row] == copy_type && is_listed) mark(launches.call[row], true);
  }
  for (Row task = 0; task < profile.tasks.size(); ++task) mark(profile.call_of(task), false);
  for (const Collective& collective : profile.communication.collectives) {
    if (!collective.is_fused) mark(profile.communication.launches[collective.launch].call, true);
  }
  return has_arrow;
}

}  // namespace

FlowRules::FlowRules(const Profile& profile, const TimelineDialect& dialect)
    : profile_(profile),
      style_(dialect.flows),
      shown_calls_(select_calls(profile, dialect)),
      copy_type_(profile.strings.find("MEMCPY_ASYNC")) {}

uint64_t FlowRules::incoming(Row task) const {
  if (profile_.tasks.launch[task] == kNoRow) return 0;
  const Row call = profile_.call_of(task);
  const uint64_t own_id = uint64_t{task} + 1;
  if (style_ == FlowStyle::kPerTask) return shown_calls_.contains(call) ? own_id : 0;
  const bool has_arrow =
      profile_.tasks.op[task] != kNoRow || is_copy(task) ||
      (shown_calls_.contains(call) && profile_.calls.kind_of(call).signals_event);
  if (!has_arrow) return 0;
  if (style_ == FlowStyle::kPerCall) return id_for_call(call);
  return shown_calls_.size() > 0 ? own_id : 0;
}

std::optional<FlowRules::Start> FlowRules::start_of(Row task) const {
  if (profile_.tasks.wraps_subtasks(task) || incoming(task) == 0) return std::nullopt;
  const Row launch = profile_.tasks.launch[task];
  if (profile_.tasks.op[task] != kNoRow) {
    return Start{profile_.launches.thread[launch], profile_.launches.time_ns[launch]};
  }
  const Row call = profile_.launches.call[launch];
  if (!shown_calls_.contains(call)) return std::nullopt;
  return Start{profile_.calls.kind_of(call).thread, profile_.calls.start_ns[call]};
}

OutgoingFlows::OutgoingFlows(const Profile& profile, const FlowRules& rules, FlowStyle style)
    : calls_(profile.calls), style_(style) {
  const auto for_each_linked_task = [&](auto visit) {
    for (Row task = 0; task < profile.tasks.size(); ++task) {
      const Row call = profile.call_of(task);
      if (call != kNoRow && !profile.tasks.wraps_subtasks(task)) visit(task, call);
    }
  };
  if (style == FlowStyle::kFromLaunch) {
    has_own_arrow_ = calls_with_bare_arrows(profile);
  } else if (style == FlowStyle::kPerCall) {
    has_own_arrow_.resize(calls_.size());
    for_each_linked_task([&](Row task, Row call) {
      if (rules.is_copy(task)) has_own_arrow_[call] = true;
    });
  } else if (style == FlowStyle::kPerTask) {
    first_id_.resize(calls_.size() + 1);
    for_each_linked_task([&](Row /*task*/, Row call) { ++first_id_[call]; });
    std::partial_sum(first_id_.begin(), first_id_.end(), first_id_.begin());
    ids_.resize(first_id_.back());
    for_each_linked_task(
        [&](Row task, Row call) { ids_[--first_id_[call]] = rules.incoming(task); });
  }
}

std::span<const uint64_t> OutgoingFlows::of(Row call, uint64_t& scratch) const {
  if (style_ == FlowStyle::kPerTask) {
    return std::span(ids_).subspan(first_id_[call], first_id_[call + 1] - first_id_[call]);
  }
  const CallKind& kind = calls_.kind_of(call);
  const bool has_arrow_by_kind =
      style_ == FlowStyle::kPerCall && (kind.level == kNodeLevel || kind.signals_event);
  if (!has_arrow_by_kind && !has_own_arrow_[call]) return {};
  scratch = FlowRules::id_for_call(call);
  return {&scratch, 1};
}

}  // namespace npuprof::inline model
