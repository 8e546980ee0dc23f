#include "model/string_pool.h"

#include "base/strings.h"

namespace npuprof::inline model {

StringPool::StringPool() {
  intern("N/A");
  intern("");
}

std::optional<StringId> StringPool::find(std::string_view text) const {
  const auto found = ids_.find(text);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

StringId StringPool::intern(std::string_view bytes) {
  if (const auto id = find(bytes)) return *id;
  const std::string& text = storage_.emplace_back(valid_utf8(bytes));
  const auto [entry, is_new] = ids_.try_emplace(text, static_cast<StringId>(texts_.size()));
  if (is_new) {
    texts_.emplace_back(text);
  } else {
    storage_.pop_back();
  }
  return entry->second;
}

}  // namespace npuprof::inline model
