// Text for people, in every language that npuprof speaks. An answer is worked out once, and the
// viewer may show it to readers of several languages, so a phrase holds all of them.
//
// The English text is the key into the gettext catalogues under po/. `scripts/messages` collects
// the keys from the calls of the functions below, so their text arguments must be literals.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace npuprof::inline base {

enum class Language : uint8_t { kEnglish, kChinese };

// Returns `english` itself if the catalogue lacks it.
std::string_view translate(std::string_view english, Language language);

// Marks text in a table of constants, which is given to `say` later.
constexpr const char* to_say(const char* english) { return english; }

class Phrase {
 public:
  Phrase() = default;
  // NOLINTBEGIN(google-explicit-constructor): a name or a number is the same in all languages.
  Phrase(std::string text) : english_(std::move(text)) {}
  Phrase(std::string_view text) : english_(text) {}
  // NOLINTEND(google-explicit-constructor)
  Phrase(std::string english, std::string chinese)
      : english_(std::move(english)), chinese_(std::move(chinese)) {}

  const std::string& in(Language language) const {
    return language == Language::kChinese && chinese_ ? *chinese_ : english_;
  }
  const std::string& english() const { return english_; }
  bool empty() const { return english_.empty(); }
  bool operator==(const Phrase& other) const { return english_ == other.english_; }

  // Appends `more`, with `separator` before it unless this phrase is empty.
  void append(const Phrase& more, const Phrase& separator = {});

 private:
  std::string english_;
  std::optional<std::string> chinese_;
};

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
