// Which calls and tasks the timeline shows, and the arrows between them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/call_selection.h"
#include "model/profile.h"

namespace npuprof::inline model {

inline int64_t shift_ns(const TimelineDialect& dialect, const Session& session) {
  return dialect.shifts_times ? session.script_shift_ns : 0;
}

// Whether the vendor's timeline of chosen iterations has an event of that time.
inline bool is_shown_in(Interval window, int64_t start_ns, int64_t duration_ns) {
  return start_ns < window.end_ns &&
         (start_ns >= window.start_ns || start_ns + duration_ns > window.start_ns);
}

inline StringId shown_name_of(const Profile& profile, Row task) {
  const Operator* op = profile.operator_of(task);
  return op != nullptr && op->name != StringId::kNotAvailable ? op->name : profile.type_of(task);
}

class FlowRules {
 public:
  struct Start {
    uint32_t thread;
    int64_t time_ns;
  };

  FlowRules(const Profile& profile, const TimelineDialect& dialect);

  const CallSelection& shown_calls() const { return shown_calls_; }
  bool is_copy(Row task) const { return profile_.launch_type_of(task) == copy_type_; }
  // 0 if no arrow ends at the task.
  uint64_t incoming(Row task) const;
  // For FlowStyle::kFromLaunch.
  std::optional<Start> start_of(Row task) const;

  static uint64_t id_for_call(Row call) {
    return uint64_t{static_cast<uint32_t>(connection_id(call))} << 32;
  }

 private:
  const Profile& profile_;
  FlowStyle style_;
  CallSelection shown_calls_;
  std::optional<StringId> copy_type_;
};

// The arrows that start at calls.
class OutgoingFlows {
 public:
  OutgoingFlows(const Profile& profile, const FlowRules& rules, FlowStyle style);
  // `scratch` may be what the result refers to.
  std::span<const uint64_t> of(Row call, uint64_t& scratch) const;

 private:
  const Calls& calls_;
  FlowStyle style_;
  std::vector<bool> has_own_arrow_;  // By call.
  Column<Row> first_id_;             // For each call and one more, into `ids_`.
  Column<uint64_t> ids_;
};

}  // namespace npuprof::inline model
