// Scans the JSON of trace events in place. Profilers write NaN, trailing commas and text that is no
// UTF-8, all of which a strict parser refuses.
#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "base/phrase.h"
#include "read/import/trace_events.h"

namespace npuprof::inline read {

// A function that returns false has stopped at a fault, which may be the end of the text.
class EventScanner {
 public:
  // The text must be a PaddedText's. All that is scanned refers to it, or to this object.
  explicit EventScanner(std::string_view text) : text_(text), at_(text.data()) {}

  size_t place() const { return static_cast<size_t>(at_ - text_.data()); }
  bool is_at_end() const { return place() == text_.size(); }
  void move_to(size_t place) { at_ = text_.data() + place; }
  std::string_view fault() const { return fault_; }
  bool fail(std::string_view cause) {
    fault_ = cause;
    return false;
  }

  // Skips white space, and gives the next letter. That is a zero at the end.
  char peek() {
    while (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t') ++at_;
    return *at_;
  }
  bool take(char letter) {
    const bool is_next = peek() == letter;
    at_ += is_next ? 1 : 0;
    return is_next;
  }

  // Scans a member's name and the colon after it.
  bool scan_key(std::string_view& key);
  // Only a string or a number gives a text. Throws an InputError if it is nested too deeply.
  bool scan_value(std::string_view& text, int depth = 0);
  bool scan_event(TraceEvent& event);
  bool scan_arguments(TraceEvent& event);

 private:
  template <class ScanValue>
  bool scan_members(ScanValue scan);
  bool scan_string(std::string_view& text);
  bool unescape(const char* start, std::string_view& text);
  bool scan_code_point(std::string& text);
  bool scan_word(std::string_view& text);

  std::string_view text_;
  const char* at_;
  std::string_view fault_;
  std::deque<std::string> unescaped_;
};

}  // namespace npuprof::inline read
