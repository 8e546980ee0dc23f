#include "read/link/operators.h"

#include <fmt/format.h>

#include <algorithm>

#include "layout/names.h"

namespace npuprof::inline read {
namespace {

// Far more than any operator has; it bounds the search for the rest of a split record.
constexpr size_t kMaxRecordsAtOneTick = 4096;

std::string format_name(uint32_t format) {
  if (format == UINT32_MAX) return tensor_format_names().name_or_number(format);
  const std::string name = tensor_format_names().name_or_number(format & 0xFFU);
  const uint32_t variant = format >> 8 & 0xFFFFU;
  return variant == 0 ? name : fmt::format("{}:{}", name, variant);
}

}  // namespace

NodeDescriber::NodeDescriber(const HostData& host, Names& names)
    : host_(host),
      names_(names),
      static_(names.strings().intern("static")),
      dynamic_(names.strings().intern("dynamic")),
      yes_(names.strings().intern("YES")),
      no_(names.strings().intern("NO")) {}

Operator NodeDescriber::describe_basics(uint64_t name, const NodeBasics& basics,
                                        uint64_t attributes) {
  const OperatorBasics recorded = basics.recorded;
  Operator op;
  op.name = names_.of_hash(name);
  op.type = names_.of_hash(recorded.op_type);
  op.core_type = core_type(recorded.core_type);
  op.state = basics.is_static ? static_ : dynamic_;
  op.allows_hf32 = recorded.allows_hf32 != 0 ? yes_ : no_;
  op.blocks = recorded.blocks;
  op.partner_blocks = op.blocks * recorded.partner_ratio;
  if (attributes != 0 && host_.names.contains(attributes))
    op.attributes = names_.of_hash(attributes);
  return op;
}

Operator NodeDescriber::describe(const RawCapturedOperator& captured) {
  const CapturedOperator info = captured.op;
  const OperatorBasics recorded{.core_type = info.core_type,
                                .op_type = info.op_type,
                                .blocks = info.blocks,
                                .partner_ratio = info.partner_ratio,
                                .allows_hf32 = info.allows_hf32};
  Operator op = describe_basics(info.op_name, {recorded, captured.is_static}, info.attributes);
  op.inputs = spell(captured.tensors, TensorLayout::kInput);
  op.outputs = spell(captured.tensors, TensorLayout::kOutput);
  return op;
}

Operator NodeDescriber::describe(const NodeDetails& node) {
  const auto& record = host_.node_basics[node.basics];
  Operator op = describe_basics(
      record.op_name, record.detail,
      node.attributes == kNoRow ? 0 : host_.node_attributes[node.attributes].detail);
  if (node.tensors != kNoRow) {
    const Tensors& tensors = describe_tensors(node.tensors);
    op.inputs = tensors.inputs;
    op.outputs = tensors.outputs;
  }
  return op;
}

StringId NodeDescriber::core_type(uint32_t number) {
  const auto [entry, is_new] = core_types_.try_emplace(number);
  if (is_new) entry->second = names_.strings().intern(core_type_names().name_or_number(number));
  return entry->second;
}

const NodeDescriber::Tensors& NodeDescriber::describe_tensors(Row first_record) {
  const auto& records = host_.node_tensors;
  const auto& first = records[first_record];
  const size_t limit = std::min(records.size(), first_record + kMaxRecordsAtOneTick);
  list_.clear();
  for (size_t row = first_record; row < limit && records[row].ticks == first.ticks; ++row) {
    if (records[row].thread != first.thread || records[row].op_name != first.op_name) continue;
    const auto lists = host_.tensor_lists.begin();
    list_.insert(list_.end(), lists + records[row].detail.begin, lists + records[row].detail.end);
  }
  const auto [entry, is_new] = tensors_by_list_.try_emplace(list_);
  if (is_new) {
    std::vector<TensorLayout> tensors;
    tensors.reserve(list_.size());
    for (const Row row : list_) tensors.push_back(host_.tensors[row]);
    entry->second = {spell(tensors, TensorLayout::kInput), spell(tensors, TensorLayout::kOutput)};
  }
  return entry->second;
}

TensorTexts NodeDescriber::spell(std::span<const TensorLayout> tensors, uint32_t role) {
  std::vector<std::string> shapes;
  std::vector<std::string> data_types;
  std::vector<std::string> formats;
  for (const TensorLayout& tensor : tensors) {
    if (tensor.role != role) continue;
    const auto shape = tensor.shape;
    shapes.push_back(
        fmt::to_string(fmt::join(shape.begin(), std::find(shape.begin(), shape.end(), 0), ",")));
    data_types.push_back(data_type_names().name_or_number(tensor.data_type));
    formats.push_back(format_name(tensor.format));
  }
  if (shapes.empty()) return {};
  StringPool& strings = names_.strings();
  return {strings.intern(fmt::format("\"{}\"", fmt::join(shapes, ";"))),
          strings.intern(fmt::to_string(fmt::join(data_types, ";"))),
          strings.intern(fmt::to_string(fmt::join(formats, ";")))};
}

}  // namespace npuprof::inline read
