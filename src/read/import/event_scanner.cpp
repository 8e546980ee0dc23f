#include "read/import/event_scanner.h"

#include <utf8cpp/utf8.h>

#include <iterator>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "read/import/text_chunks.h"

namespace npuprof::inline read {
namespace {

constexpr int kDeepestNesting = 256;

const char* find_end_of_plain_text(const char* at) {
  return find_byte(at, [](auto bytes) { return (bytes == '"') | (bytes == '\\') | (bytes < ' '); });
}

std::string_view* field_for(std::string_view key, TraceEvent& event) {
  if (key == "name") return &event.name;
  if (key == "pid") return &event.process;
  if (key == "tid") return &event.thread;
  if (key == "ts") return &event.time;
  if (key == "ph") return &event.phase;
  if (key == "dur") return &event.duration;
  if (key == "cat") return &event.category;
  return key == "id" ? &event.id : nullptr;
}

}  // namespace

bool EventScanner::scan_string(std::string_view& text) {
  const char* start = ++at_;
  at_ = find_end_of_plain_text(at_);
  if (*at_ != '"') return unescape(start, text);
  text = {start, at_++};
  return true;
}

bool EventScanner::unescape(const char* start, std::string_view& text) {
  constexpr std::string_view kEscapes = R"("\/bfnrt)", kMeanings = "\"\\/\b\f\n\r\t";
  std::string& plain = unescaped_.emplace_back(start, at_);
  while (*at_ == '\\') {
    if (*++at_ == 'u') {
      if (!scan_code_point(plain)) return fail(to_say("an escape has no four hexadecimal digits"));
    } else if (const size_t escape = kEscapes.find(*at_); escape != std::string_view::npos) {
      plain += kMeanings[escape];
      ++at_;
    } else {
      return fail(to_say("a string has an unknown escape"));
    }
    start = std::exchange(at_, find_end_of_plain_text(at_));
    plain.append(start, at_);
  }
  if (*at_ != '"') return fail(to_say("a string has no closing quote"));
  ++at_;
  text = plain;
  return true;
}

// A letter beyond the first 65,536 is written as two escapes. Half of such a pair is no letter.
bool EventScanner::scan_code_point(std::string& text) {
  constexpr uint32_t kHigh = 0xD800, kLow = 0xDC00, kBeyond = 0xE000, kReplacement = 0xFFFD;
  const auto unit_at = [](const char* digits) { return parse_number<uint32_t>({digits, 4}, 16); };
  const std::optional<uint32_t> first = unit_at(at_ + 1);
  if (!first) return false;
  at_ += 5;
  uint32_t point = *first;
  const uint32_t second = std::string_view(at_, 2) == "\\u" ? unit_at(at_ + 2).value_or(0) : 0;
  if (point >= kHigh && point < kLow && second >= kLow && second < kBeyond) {
    point = 0x10000 + ((point - kHigh) << 10) + (second - kLow);
    at_ += 6;
  }
  utf8::unchecked::append(point >= kHigh && point < kBeyond ? kReplacement : point,
                          std::back_inserter(text));
  return true;
}

bool EventScanner::scan_word(std::string_view& text) {
  const char* start = at_;
  const auto take_letter = [&](char one, char other) {
    const bool is_next = *at_ == one || *at_ == other;
    at_ += is_next ? 1 : 0;
    return is_next;
  };
  const auto take_digits = [&] {
    const char* first = at_;
    while (*at_ >= '0' && *at_ <= '9') ++at_;
    return at_ != first;
  };
  const auto take_word = [&](std::string_view word) {
    const bool is_next = std::string_view(at_, word.size()) == word;
    at_ += is_next ? word.size() : 0;
    return is_next;
  };
  take_letter('-', '-');
  if (take_digits()) {
    if (take_letter('.', '.') && !take_digits())
      return fail(to_say("a number has no digit after its point"));
    if (take_letter('e', 'E')) {
      take_letter('+', '-');
      if (!take_digits()) return fail(to_say("a number has no exponent"));
    }
  } else if (at_ == start && (take_word("true") || take_word("false") || take_word("null"))) {
    return true;
  } else if (!take_word("NaN") && !take_word("Infinity") && !take_word("Inf")) {
    return fail(to_say("a value is missing"));
  }
  text = {start, at_};
  return true;
}

bool EventScanner::scan_key(std::string_view& key) {
  if (peek() != '"') return fail(to_say("a member has no name"));
  return scan_string(key) && (take(':') || fail(to_say("a colon is missing")));
}

template <class ScanValue>
bool EventScanner::scan_members(ScanValue scan) {
  ++at_;
  while (!take('}')) {
    std::string_view key;
    if (!scan_key(key) || !scan(key)) return false;
    if (!take(',') && *at_ != '}') return fail(to_say("a comma or a closing brace is missing"));
  }
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
bool EventScanner::scan_value(std::string_view& text, int depth) {
  const char first = peek();
  if (first == '"') return scan_string(text);
  if (first != '{' && first != '[') return scan_word(text);
  if (depth == kDeepestNesting) throw InputError(say("is nested deeper than the limit of 256"));
  const char last = first == '{' ? '}' : ']';
  for (++at_; !take(last);) {
    std::string_view unused;
    if ((first == '{' && !scan_key(unused)) || !scan_value(unused, depth + 1)) return false;
    if (!take(',') && *at_ != last) return fail(to_say("a comma or a closing bracket is missing"));
  }
  return true;
}

bool EventScanner::scan_arguments(TraceEvent& event) {
  return scan_members([&](std::string_view key) {
    std::string_view text;
    if (!scan_value(text)) return false;
    if (text.data() != nullptr && event.argument_count < event.arguments.size())
      event.arguments[event.argument_count++] = {key, text};
    return true;
  });
}

bool EventScanner::scan_event(TraceEvent& event) {
  event.phase = event.name = event.category = event.process = {};
  event.thread = event.time = event.duration = event.id = {};
  event.argument_count = 0;
  std::string_view unused;
  if (peek() != '{') return scan_value(unused);
  return scan_members([&](std::string_view key) {
    if (std::string_view* field = field_for(key, event)) return scan_value(*field);
    return key == "args" && peek() == '{' ? scan_arguments(event) : scan_value(unused);
  });
}

}  // namespace npuprof::inline read
