// To say how near a kernel comes to the chip's peak rates, we need the work that it had to do. That
// is estimated from its tensors' shapes and data types. The bytes assume that each input and output
// is moved once, so kernels that touch only a part of a tensor get no estimate. A product of M by K
// and K by N takes 2 M N K operations, and attention and convolutions are made of such products.
#include "analyse/answers/kernel_cost.h"

#include <algorithm>
#include <cmath>

#include "base/split.h"
#include "base/strings.h"
#include "model/trace/forms.h"
#include "model/trace/kernel_class.h"
#include "model/trace/names.h"

namespace npuprof::inline analyse {
namespace {

// A shape that grows beyond this many elements is treated as unknown.
constexpr double kMaxTensorElements = 1e15;
// With this many rows for each expert, a grouped product very likely reads all experts' weights.
constexpr double kRowsToReachEachExpert = 8;
// Attention's gradient takes five products where attention takes two.
constexpr double kAttentionGradientFactor = 2.5;

struct TensorSize {
  std::vector<double> dimensions;
  std::string format;
  double elements = 1, bytes = 0, element_bytes = 0;
  double in_matrix = 1;  // Elements, without the dimensions of a batch.

  size_t matrix_rank() const { return format.starts_with("FRAC") ? 4 : 2; }  // Fractals are tiled.
  bool is_batch() const { return dimensions.size() > matrix_rank(); }
};
using Tensors = std::vector<TensorSize>;

// Returns nothing if a size is unknown, as in a dynamic graph.
std::optional<Tensors> sizes_of(const Trace& trace, const TensorList& list) {
  const std::string shapes = tidy_list(trace, list.shapes),
                    types = tidy_list(trace, list.data_types),
                    formats = tidy_list(trace, list.formats);
  std::string_view shapes_left = shapes, types_left = types, formats_left = formats;
  Tensors sizes;
  sizes.reserve(static_cast<size_t>(std::ranges::count(shapes, ';')) + 1);
  do {
    std::string_view shape = take_until(shapes_left, ';');
    const size_t axes = shape.empty() ? 0 : static_cast<size_t>(std::ranges::count(shape, ',')) + 1;
    TensorSize& size =
        sizes.emplace_back(TensorSize{{}, std::string(take_until(formats_left, ';'))});
    for (size_t axis = 0; axis < axes; ++axis) {
      const auto length = parse_number<uint32_t>(take_until(shape, ','));
      if (!length || size.elements > kMaxTensorElements) return std::nullopt;
      size.dimensions.push_back(*length);
      size.elements *= *length;
      if (axis + size.matrix_rank() >= axes) size.in_matrix *= *length;
    }
    size.element_bytes = bytes_per_element(take_until(types_left, ';'));
    size.bytes = axes == 0 ? 0 : size.elements * size.element_bytes;
  } while (!shapes_left.empty());
  return sizes;
}

bool touches_part_of_a_tensor(std::string_view type) {
  return mentions_any(type, {"Gather", "Scatter", "Slice", "Index", "Embedding", "Strided", "Cache",
                             "Paged", "Like", "View", "IncreFlash", "FusedInfer", "MLA"}) &&
         !mentions(type, "Rotary");
}

// Whichever factor is transposed, (M K)(K N) / (M N) is K squared.
double product_operations(const TensorSize& a, const TensorSize& b, const TensorSize& product) {
  return 2 * product.elements * std::sqrt(a.in_matrix * b.in_matrix / product.in_matrix);
}

// The rows are shared out among the experts, so each row meets the matrix of only one.
void count_grouped_product(const Tensors& inputs, const TensorSize& output, KernelCost& cost) {
  const TensorSize &rows = inputs[0], &weights = inputs[1];
  if (weights.is_batch() && !rows.is_batch() && rows.dimensions.size() == 2) {
    cost.operations = 2 * rows.dimensions[0] * weights.in_matrix;
    if (rows.dimensions[0] < kRowsToReachEachExpert * weights.dimensions[0]) cost.bytes = 0;
  } else if (output.is_batch() && !weights.is_batch()) {
    // This is the weights' gradient, in which the rows are the inner axis.
    cost.operations =
        2 * output.in_matrix * std::sqrt(rows.elements * weights.elements / output.in_matrix);
  } else {
    cost.bytes = 0;
  }
}

// No shape says which axis is the sequence. But training attention keeps the softmax's maximum,
// whose shape is batch, heads, queries, 8.
double attention_operations(std::string_view type, const Tensors& inputs, const Tensors& outputs) {
  constexpr double kSoftmaxLanes = 8, kCausalMaskSide = 2048;
  const bool is_gradient = type.ends_with("Grad");
  const std::span candidates = is_gradient
                                   ? std::span(inputs).subspan(std::min<size_t>(4, inputs.size()))
                                   : std::span(outputs);
  const auto maximum = std::ranges::find_if(candidates, [](const TensorSize& each) {
    return each.dimensions.size() == 4 && each.dimensions[3] == kSoftmaxLanes;
  });
  const std::vector<double>&queries = inputs[0].dimensions, &keys = inputs[1].dimensions;
  if (maximum == candidates.end() || queries.size() != keys.size()) return 0;
  const auto axis = std::ranges::find(queries, maximum->dimensions[2]);
  if (axis == queries.end()) return 0;
  // A mask of this size stands for a causal one of any size, and the kernel skips the masked half.
  const bool is_causal = std::ranges::any_of(inputs, [](const TensorSize& each) {
    return each.element_bytes == 1 &&
           each.dimensions == std::vector{kCausalMaskSide, kCausalMaskSide};
  });
  return (is_causal ? 2 : 4) * inputs[0].elements * keys[axis - queries.begin()] *
         (is_gradient ? kAttentionGradientFactor : 1);
}

// Each position of the output meets every weight once. That holds for both gradients too.
double convolution_operations(std::string_view type, const Tensors& inputs,
                              const TensorSize& output) {
  const bool is_gradient = mentions(type, "Backprop");
  if (mentions(type, "Transpose") || (is_gradient && inputs.size() < 3)) return 0;
  const TensorSize& result = is_gradient ? inputs[2] : output;
  const TensorSize& weights = mentions(type, "BackpropFilter") ? output : inputs[1];
  const std::vector<double>& dimensions = result.dimensions;
  if (dimensions.size() < 4) return 0;
  const double channels = result.format.starts_with("NC1")    ? dimensions[1] * dimensions.back()
                          : result.format.starts_with("NDC1") ? dimensions[2] * dimensions.back()
                          : result.format.starts_with("NC")   ? dimensions[1]
                          : result.format.ends_with('C')      ? dimensions.back()
                                                              : 0;
  return channels == 0 ? 0 : 2 * result.elements / channels * weights.elements;
}

}  // namespace

KernelCost cost_of(const Trace& trace, const KernelKind& kind) {
  KernelCost cost;
  if (kind.inputs.shapes == StringId::kNotAvailable) return cost;
  const auto inputs = sizes_of(trace, kind.inputs), outputs = sizes_of(trace, kind.outputs);
  const std::string_view type = trace.strings.view(kind.type);
  if (!inputs || !outputs || touches_part_of_a_tensor(type)) return cost;
  for (const Tensors* side : {&*inputs, &*outputs}) {
    for (const TensorSize& size : *side) cost.bytes += size.bytes;
  }
  const KernelClass what = class_of_kernel(type);
  const TensorSize& output = outputs->front();
  if (!is_heavy(what) || inputs->size() < 2 || output.bytes == 0) return cost;
  if (what == KernelClass::kAttention) {
    cost.operations = attention_operations(type, *inputs, *outputs);
  } else if (what == KernelClass::kConvolution) {
    cost.operations = convolution_operations(type, *inputs, output);
  } else if (mentions(type, "Grouped")) {
    count_grouped_product(*inputs, output, cost);
  } else {
    cost.operations = product_operations((*inputs)[0], (*inputs)[1], output);
  }
  const double width = inputs->front().element_bytes;
  if (width == 1 || width == 2) cost.peak_factor = 2 / width;
  return cost;
}

}  // namespace npuprof::inline analyse
