#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/row_index.h"
#include "base/text_arena.h"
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
  // Returns the id here of each string of the other pool. Shared strings are not copied, and keep
  // all the other pool's text in memory.
  enum Taking : uint8_t { kCopy, kShare };
  std::vector<StringId> take_in(const StringPool& other, Taking taking);
  std::optional<StringId> find(std::string_view text) const;
  Text operator[](StringId id) const { return texts_[static_cast<size_t>(id)]; }
  std::string_view view(StringId id) const { return (*this)[id].view(); }
  size_t size() const { return texts_.size(); }
  size_t text_bytes() const { return arena_.bytes(); }

 private:
  Row row_of(std::string_view text, uint32_t hash) const;
  Row add(Text kept, uint32_t hash);

  TextArena arena_;
  Column<Text> texts_;
  RowIndex index_;
};

}  // namespace npuprof::inline model
