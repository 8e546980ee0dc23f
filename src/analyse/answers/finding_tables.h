// Findings, the plan and the largest gaps, as tables.
#pragma once

#include "analyse/answers/report.h"
#include "analyse/findings/diagnosis.h"

namespace npuprof::inline analyse {

AnswerTable finding_table(const Trace& trace, std::span<const Diagnosis> ranked);
AnswerTable plan_table(const Trace& trace, std::span<const PlanStep> plan,
                       const ReplayCheck& replay);
AnswerTable gap_table(const Trace& trace, std::span<const ExplainedGap> gaps);

// Such as "3.1 ms to 4.0 ms". It is empty if both ends would read the same.
Phrase show_range(double low_ns, double high_ns);

}  // namespace npuprof::inline analyse
