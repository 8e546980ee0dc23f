// Makes phrases from English text, which is the key into the gettext catalogues under po/.
// `scripts/messages` collects the keys from the calls of these functions, so their text arguments
// must be literals.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/phrase.h"

namespace npuprof::inline base {

// Returns `english` itself if the catalogue lacks it.
std::string_view translate(std::string_view english, Language language);

// Marks text in a table of constants, which is given to `say` later.
constexpr const char* to_say(const char* english) { return english; }

namespace phrase_arguments {
inline const std::string& in(const Phrase& phrase, Language language) {
  return phrase.in(language);
}
template <class Value>
const Value& in(const Value& value, Language /*language*/) {
  return value;
}
}  // namespace phrase_arguments

Phrase format_phrase(std::string_view english, fmt::format_args in_english,
                     fmt::format_args in_chinese);

// Formats as fmt::format does. An argument may be a phrase itself.
template <class... Arguments>
Phrase say(std::string_view english, const Arguments&... arguments) {
  using phrase_arguments::in;
  return format_phrase(english, fmt::make_format_args(in(arguments, Language::kEnglish)...),
                       fmt::make_format_args(in(arguments, Language::kChinese)...));
}

// `english` is a plural such as "{} idle gaps". For a count of 1 it loses its last letter.
Phrase how_many(uint64_t count, std::string_view english);

// These join phrases into a list, and into a run of sentences.
void add_item(const Phrase& item, Phrase& list);
void add_sentence(const Phrase& sentence, Phrase& text);

}  // namespace npuprof::inline base
