#pragma once

#include <string>
#include <string_view>

namespace npuprof::inline write {

// Gives each member and item of a JSON text a line of its own. The text may come in any pieces.
class JsonIndenter {
 public:
  // The result is valid until the next call.
  std::string_view add(std::string_view piece);

 private:
  void add_outside_string(char letter);
  void start_line();

  std::string out_;
  size_t depth_ = 0;
  bool is_in_string_ = false, is_escaped_ = false, has_just_opened_ = false;
};

}  // namespace npuprof::inline write
