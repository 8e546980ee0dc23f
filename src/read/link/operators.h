#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "base/distinct.h"
#include "model/profile.h"
#include "read/decode/host_data.h"
#include "read/link/call_tree.h"
#include "read/link/names.h"

namespace npuprof::inline read {

using Operators = Distinct<Operator>;

// Spells out what the records of a node call say about its operator.
class NodeDescriber {
 public:
  NodeDescriber(const HostData& host, Names& names);

  // The node must have a basic record.
  Operator describe(const NodeDetails& node);
  Operator describe(const RawCapturedOperator& captured);

 private:
  struct Tensors {
    ListRange list;  // In `lists_`.
    TensorTexts inputs, outputs;
  };

  const Tensors& describe_tensors(Row first_record);
  Operator describe_basics(uint64_t name, const NodeBasics& basics, uint64_t attributes);
  TensorTexts spell(std::span<const TensorLayout> tensors, uint32_t role);
  StringId core_type(uint32_t number);

  const HostData& host_;
  Names& names_;
  StringId static_, dynamic_, yes_, no_;
  // Each distinct list of tensors is spelled out once.
  Column<Row> lists_;
  Column<Tensors> described_;
  RowIndex index_;
  std::vector<TensorLayout> layouts_;
  std::string shapes_, data_types_, formats_;
  absl::flat_hash_map<uint32_t, StringId> core_types_;
};

}  // namespace npuprof::inline read
