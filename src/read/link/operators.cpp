#include "read/link/operators.h"

#include <absl/types/span.h>
#include <fmt/format.h>

#include <algorithm>

#include "layout/names.h"

namespace npuprof::inline read {
namespace {

// Far more than any operator has; it bounds the search for the rest of a split record.
constexpr size_t kMaxRecordsAtOneTick = 4096;

std::string format_name(uint32_t format) {
  if (format == UINT32_MAX) return tensor_format_names().name_or_number(format);
  std::string name = tensor_format_names().name_or_number(format & 0xFFU);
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
      no_(names.strings().intern("NO")) {
  lists_.reserve(host.tensor_lists.size());
  described_.reserve(host.node_tensors.size());
}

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
  const auto begin = static_cast<Row>(lists_.size());
  for (size_t row = first_record; row < limit && records[row].ticks == first.ticks; ++row) {
    if (records[row].thread != first.thread || records[row].op_name != first.op_name) continue;
    const auto lists = host_.tensor_lists.begin();
    lists_.insert(lists_.end(), lists + records[row].detail.begin, lists + records[row].detail.end);
  }
  const auto rows_in = [&](ListRange list) {
    return absl::Span<const Row>(lists_.data() + list.begin, list.end - list.begin);
  };
  const ListRange list{begin, static_cast<Row>(lists_.size())};
  const auto hash = static_cast<uint32_t>(absl::Hash<absl::Span<const Row>>()(rows_in(list)));
  const Row known =
      index_.find(hash, [&](Row row) { return rows_in(described_[row].list) == rows_in(list); });
  if (known != kNoRow) {
    lists_.resize(begin);
    return described_[known];
  }
  layouts_.clear();
  for (const Row row : rows_in(list)) layouts_.push_back(host_.tensors[row]);
  described_.push_back(
      {list, spell(layouts_, TensorLayout::kInput), spell(layouts_, TensorLayout::kOutput)});
  return described_[index_.add(hash)];
}

TensorTexts NodeDescriber::spell(std::span<const TensorLayout> tensors, uint32_t role) {
  shapes_ = '"';
  data_types_.clear();
  formats_.clear();
  for (const TensorLayout& tensor : tensors) {
    if (tensor.role != role) continue;
    const auto shape = tensor.shape;
    for (size_t axis = 0; axis < shape.size() && shape[axis] != 0; ++axis) {
      const fmt::format_int length(shape[axis]);
      if (axis > 0) shapes_ += ',';
      shapes_.append(length.data(), length.size());
    }
    shapes_ += ';';
    data_types_.append(data_type_names().name_or_number(tensor.data_type)) += ';';
    formats_.append(format_name(tensor.format)) += ';';
  }
  if (formats_.empty()) return {};
  shapes_.back() = '"';
  data_types_.pop_back();
  formats_.pop_back();
  StringPool& strings = names_.strings();
  return {strings.intern(shapes_), strings.intern(data_types_), strings.intern(formats_)};
}

}  // namespace npuprof::inline read
