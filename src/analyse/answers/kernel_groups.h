// Kernels, summed by type or by shape, and how near they come to the chip's peaks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/answer_table.h"
#include "model/trace/trace.h"

namespace npuprof::inline analyse {

// A pipe or a rate bounds a kernel only from this share on.
inline constexpr double kLeastShareToBound = 0.5;

// A peak rate is 0 where it is unknown.
struct Peaks {
  double teraflops = 0;  // With 16-bit floats.
  double gigabytes_per_s = 0;
  bool assumes_bandwidth = false;
};
// What the user did not give is taken from the trace.
Peaks peaks_of(const Trace& trace, Peaks given);

enum class GroupBy : uint8_t { kType, kShape, kPhase };

// The groups with the most time come first.
AnswerTable top_kernels(const Trace& trace, GroupBy grouping, Peaks peaks, size_t most);

// A row for each kernel and shape, for tuning. `warm_up` is how many of each kernel's first runs
// to leave out. The default leaves out those that are clearly slower than the later ones.
AnswerTable tuning_table(const Trace& trace, Peaks peaks, std::optional<size_t> warm_up);

// The model's FLOP utilisation: the counted operations over what the peak allows in the whole time.
struct Utilisation {
  std::optional<double> mfu;
  double covered_share = 0;  // Of all kernels' time, that of the kernels whose FLOP were counted.
  double uncounted_cube_share = 0;  // Likewise, of products and attention whose FLOP are unknown.
};
Utilisation utilisation_of(const Trace& trace, Peaks peaks);

}  // namespace npuprof::inline analyse
