#include "base/say.h"

#include "base/catalogue.h"

namespace npuprof::inline base {

std::string_view translate(std::string_view english, Language language) {
  if (language == Language::kEnglish) return english;
  const auto& chinese = chinese_catalogue();
  const auto found = chinese.find(english);
  return english.empty() || found == chinese.end() ? english : found->second;
}

Phrase format_phrase(std::string_view english, fmt::format_args in_english,
                     fmt::format_args in_chinese) {
  return {fmt::vformat(english, in_english),
          fmt::vformat(translate(english, Language::kChinese), in_chinese)};
}

Phrase how_many(uint64_t count, std::string_view english) {
  Phrase plural = say(english, count);
  if (count != 1) return plural;
  return {plural.english().substr(0, plural.english().size() - 1), plural.in(Language::kChinese)};
}

void add_item(const Phrase& item, Phrase& list) { list.append(item, {", ", "，"}); }

void add_sentence(const Phrase& sentence, Phrase& text) {
  // A Chinese full stop has its space built in.
  text.append(sentence, {" ", text.in(Language::kChinese).ends_with("。") ? "" : " "});
}

}  // namespace npuprof::inline base
