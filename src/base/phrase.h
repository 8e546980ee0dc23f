// Text for people, in every language that npuprof speaks. An answer is worked out once, and the
// viewer may show it to readers of several languages, so a phrase holds all of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace npuprof::inline base {

enum class Language : uint8_t { kEnglish, kChinese };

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

}  // namespace npuprof::inline base
