// A trace may be larger than memory, so it is parsed as a stream with RapidJSON's SAX interface,
// and only the current event is kept. The depth of nesting tells the handler where an event begins
// and ends. A JSON parser cannot go on after an error. So after damage the stream skips to the next
// likely border between two events, and a new parse starts as if the list began there.
#include "read/import/trace_events.h"

#include <fmt/core.h>

// RapidJSON 1.1 adds to a null pointer to learn that it has no stack yet.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <array>

#include "base/error.h"
#include "base/strings.h"

namespace npuprof::inline read {
namespace {

constexpr int kDeepestNesting = 256;
constexpr size_t kMaxArguments = 64;
constexpr size_t kLongestValue = size_t{64} << 20;
constexpr size_t kRoomToPutBack = 32;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's names.
class Stream {
 public:
  using Ch = char;

  explicit Stream(const ByteSource& source) : source_(source), block_(size_t{1} << 18) {
    refill();
    next_ = without_byte_order_mark({next_, end_}).data();
  }

  char Peek() const { return *next_; }
  char Take() {
    const char letter = *next_;
    if (++next_ >= end_) refill();
    return letter;
  }
  size_t Tell() const {
    return before_ + static_cast<size_t>(next_ - block_.data()) - kRoomToPutBack;
  }
  char* PutBegin() { return nullptr; }
  void Put(char /*letter*/) {}
  size_t PutEnd(char* /*begin*/) { return 0; }

  void note_value() { last_value_ = before_; }
  bool is_at_end() const { return size_ == 0; }

  // Skips past the next `}, {"`, which most likely lies between two events. False at the end.
  bool skip_to_next_event() {
    constexpr std::string_view kBetween = R"(},{")";
    for (size_t matched = 0; !is_at_end();) {
      note_value();
      const char letter = Take();
      if (letter == kBetween[matched] && ++matched == kBetween.size()) return true;
      if (matched > 0 && letter != kBetween[matched - 1] &&
          static_cast<unsigned char>(letter) > ' ') {
        matched = letter == kBetween.front() ? 1 : 0;
      }
    }
    return false;
  }

  // The text is read next, in place of bytes that have been read.
  void put_back(std::string_view text) {
    next_ -= text.size();
    text.copy(block_.data() + (next_ - block_.data()), text.size());
  }

 private:
  void refill() {
    before_ += size_;
    if (before_ - last_value_ > kLongestValue)
      throw InputError("has a value over the limit of 64 MiB");
    const std::span room = std::span(block_).first(block_.size() - 1).subspan(kRoomToPutBack);
    size_ = source_(std::as_writable_bytes(room));
    next_ = room.data();
    end_ = next_ + size_;
    block_[kRoomToPutBack + size_] = '\0';
  }

  const ByteSource& source_;
  std::vector<char> block_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  size_t size_ = 0, before_ = 0, last_value_ = 0;
};

class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  Handler(Stream& stream, const std::function<void(const TraceEvent&)>& visit)
      : stream_(stream), visit_(visit) {}

  bool StartArray() {
    if (depth_ == 0 || (depth_ == 1 && key_ == "traceEvents")) event_depth_ = depth_ + 2;
    return enter();
  }
  bool EndArray(size_t /*count*/) {
    if (--depth_ + 2 == event_depth_) event_depth_ = kNowhere;
    return true;
  }
  bool StartObject() {
    if (depth_ + 1 == event_depth_) {
      clear();
    } else if (depth_ == event_depth_ && key_ == "args") {
      argument_depth_ = depth_ + 1;
    } else if (depth_ == 1 && key_ == "distributedInfo") {
      clear();
      event_.phase = "M";
      event_.name = key_;
      argument_depth_ = 2;
    }
    return enter();
  }
  bool EndObject(size_t /*count*/) {
    const bool is_info = depth_ == argument_depth_ && event_depth_ == kNowhere;
    if (depth_ == event_depth_ || is_info) visit_(event_);
    if (depth_-- == argument_depth_) argument_depth_ = kNowhere;
    return true;
  }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    key_.assign(text, size);
    return true;
  }
  // Numbers arrive here too, as text.
  bool String(const char* text, size_t size, bool /*copy*/) {
    stream_.note_value();
    const bool is_base_time = depth_ == 1 && key_ == "baseTimeNanoseconds";
    if (is_base_time) {
      visit_({.phase = "M",
              .name = key_,
              .arguments = {{"value", std::string(text, size)}},
              .argument_count = 1});
    } else if (std::string* field = field_for_key()) {
      field->assign(text, size);
    }
    return true;
  }
  // NOLINTEND(readability-identifier-naming)

  bool is_in_list() const { return event_depth_ != kNowhere; }
  bool is_in_bare_list() const { return event_depth_ == 2; }
  bool is_between_events() const { return depth_ + 1 == event_depth_; }

 private:
  static constexpr int kNowhere = -2;
  static constexpr auto kFields =
      std::to_array<std::pair<std::string_view, std::string TraceEvent::*>>(
          {{"name", &TraceEvent::name},
           {"pid", &TraceEvent::process},
           {"tid", &TraceEvent::thread},
           {"ts", &TraceEvent::time},
           {"ph", &TraceEvent::phase},
           {"dur", &TraceEvent::duration},
           {"cat", &TraceEvent::category},
           {"id", &TraceEvent::id}});

  bool enter() {
    if (++depth_ > kDeepestNesting) throw InputError("is nested deeper than the limit of 256");
    return true;
  }

  void clear() {
    for (const auto& field : kFields) (event_.*field.second).clear();
    event_.argument_count = 0;
  }

  std::string* field_for_key() {
    if (depth_ == argument_depth_ && event_.argument_count < kMaxArguments) {
      if (event_.arguments.size() == event_.argument_count) event_.arguments.emplace_back();
      auto& [key, value] = event_.arguments[event_.argument_count++];
      key = key_;
      return &value;
    }
    if (depth_ != event_depth_) return nullptr;
    for (const auto& [key, field] : kFields) {
      if (key == key_) return &(event_.*field);
    }
    return nullptr;
  }

  Stream& stream_;
  const std::function<void(const TraceEvent&)>& visit_;
  TraceEvent event_;
  std::string key_;
  int depth_ = 0, event_depth_ = kNowhere, argument_depth_ = kNowhere;
};

}  // namespace

void visit_trace_events(const ByteSource& source,
                        const std::function<void(const TraceEvent&)>& visit) {
  constexpr unsigned kFlags = rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseNanAndInfFlag | rapidjson::kParseTrailingCommasFlag;
  Stream stream(source);
  std::string first_fault;
  size_t damaged = 0;
  // After a damaged event, parsing starts anew as if the list began with the next one.
  while (true) {
    Handler handler(stream, visit);
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, handler);
    if (!result.IsError()) break;
    if (stream.is_at_end() && handler.is_in_bare_list() && handler.is_between_events()) break;
    std::string_view cause = rapidjson::GetParseError_En(result.Code());
    cause.remove_suffix(1);  // This drops the message's full stop.
    if (!handler.is_in_list() || !stream.skip_to_next_event() || stream.is_at_end()) {
      throw InputError(
          fmt::format("is not valid JSON from byte {} on ({})", result.Offset(), cause));
    }
    if (damaged++ == 0) first_fault = fmt::format("byte {} ({})", result.Offset(), cause);
    stream.put_back(handler.is_in_bare_list() ? R"([{")" : R"({"traceEvents":[{")");
  }
  if (damaged == 0) return;
  throw InputError(
      fmt::format("is not valid JSON in {}, first at {}", counted(damaged, "event"), first_fault));
}

}  // namespace npuprof::inline read
