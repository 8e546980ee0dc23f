// The vendor's script holds some absolute times as microseconds in a double, whose step is a
// quarter of a microsecond. These give its values, for the dialects that follow it.
#pragma once

#include <cstdint>

namespace npuprof::inline model {

double to_script_micros(int64_t ns);

// The nanoseconds in the shortest decimal that stands for that double.
int64_t as_script_prints(double micros);
// Likewise for a double of whole nanoseconds.
int64_t as_script_prints_ns(double ns);

}  // namespace npuprof::inline model
