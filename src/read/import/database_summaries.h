// The vendor's main CSV tables, made from a database that has come without them.
#pragma once

#include <span>

#include "model/table.h"
#include "model/trace/trace.h"
#include "read/import/database.h"

namespace npuprof::inline read {

// Each has the rows of the traces' devices and windows, and does not refer to its arguments. They
// throw an InputError with the cause.

// kernel_details if `is_of_framework`, and otherwise op_summary.
Table database_kernel_summary(const Database& database, std::span<const Trace> traces,
                              bool is_of_framework);
Table database_op_statistic(const Database& database, std::span<const Trace> traces);
Table database_api_statistic(const Database& database, std::span<const Trace> traces);

}  // namespace npuprof::inline read
