// What can be read from the vendor's names.
#pragma once

#include <optional>
#include <string_view>

#include "model/trace/trace.h"

namespace npuprof::inline model {

// Guesses the type of a kernel that has none recorded: "Cast" for "aclnnCast_CastAiCore_Cast".
std::string_view type_in_kernel_name(std::string_view name);

// The N of torch's "ProfilerStep#N", or of MindSpore's "Python::PythonObserved::ProfilerStep#N".
std::optional<std::string_view> step_in_name(std::string_view name);

// Whether the kernel only drives a collective, which is listed separately.
bool serves_a_collective(std::string_view kernel_name);

struct CollectiveName {
  std::string_view type;   // "allReduce" for "hcom_allReduce__865_0_1".
  std::string_view group;  // "865": the last digits of the group's hash.
};
CollectiveName split_collective_name(std::string_view name);

bool is_point_to_point(std::string_view type);

// Accepts the data type names of tensors and of collectives. Returns 0 for an unknown name.
double bytes_per_element(std::string_view data_type);

// The pipe whose busy share a counter gives, such as "aic_mac_ratio".
std::optional<Pipe> pipe_of_counter(std::string_view name);

// Whether `text` contains `word`, ignoring letter case.
bool mentions(std::string_view text, std::string_view word);

}  // namespace npuprof::inline model
