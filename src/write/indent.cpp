#include "write/indent.h"

#include <utility>

namespace npuprof::inline write {

std::string_view JsonIndenter::add(std::string_view piece) {
  out_.clear();
  for (const char letter : piece) {
    if (is_in_string_) {
      out_ += letter;
      is_in_string_ = is_escaped_ || letter != '"';
      is_escaped_ = !is_escaped_ && letter == '\\';
    } else if (letter != ' ' && letter != '\n') {
      add_outside_string(letter);
    }
  }
  return out_;
}

void JsonIndenter::add_outside_string(char letter) {
  const bool closes = letter == '}' || letter == ']';
  if (closes && depth_ > 0) --depth_;
  if (std::exchange(has_just_opened_, letter == '{' || letter == '[') != closes) start_line();
  out_ += letter;
  is_in_string_ = letter == '"';
  if (has_just_opened_) ++depth_;
  if (letter == ':') out_ += ' ';
  if (letter == ',' || (closes && depth_ == 0)) start_line();
}

void JsonIndenter::start_line() {
  constexpr size_t kSpacesPerLevel = 4;
  out_ += '\n';
  out_.append(depth_ * kSpacesPerLevel, ' ');
}

}  // namespace npuprof::inline write
