#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>

#include "base/recent.h"
#include "model/string_pool.h"
#include "read/decode/host_data.h"

namespace npuprof::inline read {

// Looks numbers up in the capture's dictionaries. What they lack is named by its number.
class Names {
 public:
  Names(const HostData& host, StringPool& strings)
      : host_(host), strings_(strings), ids_(host.names.size()) {}

  // For a hash that has to be in the dictionary.
  StringId of_hash(uint64_t hash);
  // For a field that may be a hash or a plain number.
  StringId of_item(uint64_t item);
  StringId of_type(uint16_t level, uint64_t type);

  StringPool& strings() { return strings_; }
  size_t unknown_hashes() const { return unknown_hashes_.size(); }

 private:
  StringId of_row(Row row);

  const HostData& host_;
  StringPool& strings_;
  Column<std::optional<StringId>> ids_;  // By the dictionary's row.
  Recent<uint64_t, StringId> recent_;
  absl::flat_hash_set<uint64_t> unknown_hashes_;
};

}  // namespace npuprof::inline read
