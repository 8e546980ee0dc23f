#include "base/catalogue.h"

namespace npuprof::inline base {

const absl::flat_hash_map<std::string_view, std::string_view>& chinese_catalogue() {
  static const absl::flat_hash_map<std::string_view, std::string_view> catalogue = {
#include "zh.inc"
  };
  return catalogue;
}

}  // namespace npuprof::inline base
