// What can be read from the vendor's names.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "model/trace/trace.h"

namespace npuprof::inline model {

// Reads the type of a kernel that has none recorded: "Cast" for "aclnnCast_CastAiCore_Cast",
// "trans_Cast_3", "Cast7", "Cast_<hash>_high_performance_210" and "Default/head/Cast-op12".
std::string_view type_in_kernel_name(std::string_view name);
// A GPU kernel's name is a C++ signature, and its type is the function's name.
std::string type_in_signature(std::string_view signature);

// Whether kernels of this type exchange data with other ranks, and so wait for them.
bool is_communicating_kernel(std::string_view type);
bool is_ai_cpu(std::string_view core);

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
bool mentions_any(std::string_view text, std::initializer_list<std::string_view> words);

}  // namespace npuprof::inline model
