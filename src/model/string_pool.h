#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/text.h"

namespace npuprof::inline model {

enum class StringId : uint32_t { kNotAvailable, kEmpty };

// Each distinct string once. A Text from the pool stays valid as the pool grows or moves.
class StringPool {
 public:
  StringPool();
  StringPool(StringPool&&) = default;
  StringPool& operator=(StringPool&&) = default;
  StringPool(const StringPool&) = delete;
  StringPool& operator=(const StringPool&) = delete;
  ~StringPool() = default;

  StringId intern(std::string_view bytes);
  std::optional<StringId> find(std::string_view text) const;
  Text operator[](StringId id) const { return texts_[static_cast<size_t>(id)]; }
  std::string_view view(StringId id) const { return (*this)[id].view(); }
  size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> storage_;
  std::vector<Text> texts_;
  absl::flat_hash_map<std::string_view, StringId> ids_;
};

}  // namespace npuprof::inline model
