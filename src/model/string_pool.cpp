#include "model/string_pool.h"

#include <absl/hash/hash.h>
#include <simdjson.h>

#include "base/strings.h"

namespace npuprof::inline model {
namespace {

// Abseil's own view has a hash that is several times as fast as the standard one's.
uint32_t hash_of(std::string_view text) {
  return static_cast<uint32_t>(absl::Hash<absl::string_view>()({text.data(), text.size()}));
}

}  // namespace

StringPool::StringPool() {
  intern("N/A");
  intern("");
}

Row StringPool::row_of(std::string_view text, uint32_t hash) const {
  return index_.find(hash, [&](Row row) { return texts_[row].view() == text; });
}

Row StringPool::add(Text kept, uint32_t hash) {
  texts_.push_back(kept);
  return index_.add(hash);
}

std::optional<StringId> StringPool::find(std::string_view text) const {
  const Row row = row_of(text, hash_of(text));
  return row == kNoRow ? std::nullopt : std::optional(StringId{row});
}

StringId StringPool::intern(std::string_view bytes) {
  const uint32_t hash = hash_of(bytes);
  if (const Row row = row_of(bytes, hash); row != kNoRow) return StringId{row};
  if (!simdjson::validate_utf8(bytes)) return intern(valid_utf8(bytes));
  return StringId{add(Text(arena_.keep(bytes)), hash)};
}

std::vector<StringId> StringPool::take_in(const StringPool& other, Taking taking) {
  constexpr size_t kLookAhead = 8;
  if (taking == kShare) arena_.share(other.arena_);
  const Column<uint32_t> hashes = other.index_.hashes();
  std::vector<StringId> ids(other.size());
  for (size_t at = 0; at < ids.size(); ++at) {
    if (at + kLookAhead < ids.size()) index_.prefetch(hashes[at + kLookAhead]);
    const Text text = other.texts_[at];
    Row row = row_of(text.view(), hashes[at]);
    if (row == kNoRow) {
      const std::string_view kept = taking == kShare ? text.view() : arena_.keep(text.view());
      row = add({kept.data(), static_cast<uint32_t>(kept.size()), text.is_plain()}, hashes[at]);
    }
    ids[at] = StringId{row};
  }
  return ids;
}

}  // namespace npuprof::inline model
