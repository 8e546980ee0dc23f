// What costs time that the job could save.
#pragma once

#include <string>
#include <vector>

#include "analyse/answers/gaps.h"
#include "model/trace/trace.h"

namespace npuprof::inline analyse {

struct Diagnosis {
  std::string_view kind;
  std::string summary;
  std::string_view advice;
  int64_t at_stake_ns;
  std::vector<NamedSpan> evidence;  // The largest few events; at least one.
};

// The result is sorted by the time at stake, largest first. A diagnosis that costs under a
// thousandth of the time is left out.
std::vector<Diagnosis> diagnose(const Trace& trace, const Gaps& gaps);

// A question that the recording cannot answer, and the options that would let it.
struct Unanswered {
  std::string_view question, msprof_option, framework_option;
};
std::vector<Unanswered> find_unanswered(const Trace& trace);

}  // namespace npuprof::inline analyse
