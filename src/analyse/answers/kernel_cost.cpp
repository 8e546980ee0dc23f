// To say how near a kernel comes to the chip's peak rates, we need the work that it had to do. That
// is estimated from its tensors' shapes and data types. The bytes assume that each input and output
// is moved once, so kernels that touch only a part of a tensor get no estimate. Operations are
// counted for matrix products only: M by K times K by N takes 2 M N K of them.
#include "analyse/answers/kernel_cost.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "base/split.h"
#include "base/strings.h"
#include "model/trace/names.h"

namespace npuprof::inline analyse {
namespace {

// A shape that grows beyond this many elements is treated as unknown.
constexpr double kMaxTensorElements = 1e15;

struct TensorSize {
  double elements = 1, bytes = 0;
  double in_matrix = 1;  // Elements, without the dimensions of a batch.
};

std::vector<std::string> fields(const Trace& trace, StringId list) {
  return absl::StrSplit(std::string(tidy_list(trace, list)), ';');
}

// Returns nothing if a size is unknown, as in a dynamic graph.
std::optional<std::vector<TensorSize>> sizes_of(const Trace& trace, const TensorList& list) {
  const std::vector<std::string> shapes = fields(trace, list.shapes);
  std::vector<std::string> types = fields(trace, list.data_types);
  std::vector<std::string> formats = fields(trace, list.formats);
  types.resize(shapes.size());
  formats.resize(shapes.size());
  std::vector<TensorSize> sizes;
  for (size_t index = 0; index < shapes.size(); ++index) {
    const std::vector<std::string_view> dimensions = split(shapes[index], ',');
    // The fractal formats cut a matrix into tiles.
    const size_t matrix_rank = formats[index].starts_with("FRAC") ? 4 : 2;
    TensorSize& size = sizes.emplace_back();
    for (size_t axis = 0; axis < dimensions.size(); ++axis) {
      const auto length = parse_number<uint32_t>(dimensions[axis]);
      if (!length || size.elements > kMaxTensorElements) return std::nullopt;
      size.elements *= *length;
      if (axis + matrix_rank >= dimensions.size()) size.in_matrix *= *length;
    }
    size.bytes = dimensions.empty() ? 0 : size.elements * bytes_per_element(types[index]);
  }
  return sizes;
}

bool touches_part_of_a_tensor(std::string_view type) {
  constexpr std::array kWords = {"Gather",  "Scatter", "Slice", "Index", "Embedding",
                                 "Strided", "Cache",   "Paged", "Like",  "View"};
  return std::ranges::any_of(kWords, [&](const char* word) { return mentions(type, word); });
}

}  // namespace

std::string_view tidy_list(const Trace& trace, StringId list) {
  std::string_view text = list == StringId::kNotAvailable ? "" : trace.strings.view(list);
  while (text.starts_with('"')) text.remove_prefix(1);
  return text.substr(0, text.find_last_not_of("\";") + 1);
}

KernelCost cost_of(const Trace& trace, const KernelKind& kind) {
  const auto inputs = sizes_of(trace, kind.inputs);
  const auto outputs = sizes_of(trace, kind.outputs);
  const std::string_view type = trace.strings.view(kind.type);
  KernelCost cost;
  if (!inputs || !outputs || touches_part_of_a_tensor(type)) return cost;
  for (const auto* side : {&*inputs, &*outputs}) {
    for (const TensorSize& size : *side) cost.bytes += size.bytes;
  }
  const TensorSize& product = outputs->front();
  if (!mentions(type, "MatMul") || inputs->size() < 2 || product.bytes == 0) return cost;
  // Whichever factor is transposed, (M K)(K N) / (M N) is K squared.
  const double inner =
      std::sqrt((*inputs)[0].in_matrix * (*inputs)[1].in_matrix / product.in_matrix);
  cost.operations = 2 * product.elements * inner;
  const double width = bytes_per_element(fields(trace, kind.inputs.data_types).front());
  if (width == 1 || width == 2) cost.peak_factor = 2 / width;
  return cost;
}

}  // namespace npuprof::inline analyse
