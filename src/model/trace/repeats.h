// Finds steps and layers in a sequence of symbols. It knows nothing of what they stand for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace npuprof::inline model {

using Symbols = std::span<const uint32_t>;

struct Repeat {
  size_t begin, period, count;
  size_t length() const { return period * count; }
};

// Returns the blocks that repeat exactly, in order. Where repeats nest, it takes the inner ones, so
// it gives layers and not microbatches.
std::vector<Repeat> find_layers(Symbols symbols);

// Where each step begins, starting with 0; nothing if there are not at least two. Steps need only
// be much alike. `pause_before` has a length for each symbol, and tells where a step begins if the
// recording started inside one.
std::vector<size_t> find_step_starts(Symbols symbols, std::span<const int64_t> pause_before);

}  // namespace npuprof::inline model
