#include "base/phrase.h"

namespace npuprof::inline base {

void Phrase::append(const Phrase& more, const Phrase& separator) {
  if (more.empty()) return;
  const auto joined = [&](Language language) {
    return in(language) + (empty() ? "" : separator.in(language)) + more.in(language);
  };
  *this = {joined(Language::kEnglish), joined(Language::kChinese)};
}

}  // namespace npuprof::inline base
