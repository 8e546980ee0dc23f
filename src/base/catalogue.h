// The translations that are built into the program.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string_view>

namespace npuprof::inline base {

// By the English text. It is made from po/zh.po.
const absl::flat_hash_map<std::string_view, std::string_view>& chinese_catalogue();

}  // namespace npuprof::inline base
