// After damage, reading goes on at the next likely border between two events.
#include "read/import/trace_events.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "read/import/event_scanner.h"
#include "read/import/text_chunks.h"

namespace npuprof::inline read {
namespace {

constexpr size_t kLongestValue = size_t{64} << 20;
// A fault this near the end of a text may be only a word or an escape that the cut has split.
constexpr size_t kLongestWord = 16;

// Returns the place of the brace that opens the second event, if the text has `}, {"` there.
std::optional<size_t> border_at(std::string_view text, size_t closing_brace) {
  EventScanner scanner(text);
  scanner.move_to(closing_brace + 1);
  if (!scanner.take(',') || scanner.peek() != '{') return std::nullopt;
  const size_t place = scanner.place();
  scanner.move_to(place + 1);
  return scanner.peek() == '"' ? std::optional(place) : std::nullopt;
}

class TraceParser final : public ChunkParser {
 public:
  explicit TraceParser(const NewBatch& new_batch) : new_batch_(new_batch) {}

  size_t find_cut(std::string_view text) const override {
    for (size_t at = text.size();
         at > 0 && (at = text.rfind('}', at - 1)) != std::string_view::npos;) {
      if (const auto border = border_at(text, at)) return *border;
    }
    return text.size();
  }

  Guess guess(std::string_view text) const override {
    const auto scanner = std::make_shared<EventScanner>(text);
    const std::shared_ptr<EventBatch> batch = new_batch_();
    size_t used = 0;
    try {
      for (TraceEvent event;
           scanner->peek() == '{' && scanner->scan_event(event) && scanner->take(',');) {
        batch->add(event);
        scanner->peek();
        used = scanner->place();
      }
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): `read_on` meets it in its turn.
    }
    return {used, [this, scanner, batch, used] {
              batch->hand_over();
              bytes_before_ += used;
            }};
  }

  bool is_between_records() const override { return place_ == Place::kInList; }

  size_t read_on(std::string_view text, bool is_last) override {
    EventScanner scanner(text);
    const std::unique_ptr<EventBatch> batch = new_batch_();
    size_t used = bytes_before_ == 0 ? text.size() - without_byte_order_mark(text).size() : 0;
    try {
      used = read_from(used, text, is_last, scanner, *batch);
    } catch (const InputError&) {
      batch->hand_over();
      throw;
    }
    batch->hand_over();
    bytes_before_ += used;
    if (text.size() - used > kLongestValue)
      throw InputError(say("has a value over the limit of 64 MiB"));
    if (is_last && damaged_ > 0)
      throw InputError(say("is not valid JSON in {}, first at {}", how_many(damaged_, "{} events"),
                           first_fault_));
    return used;
  }

 private:
  enum class Place : uint8_t { kAtStart, kInObject, kInList, kInDamage, kAfterDamage, kAtEnd };

  size_t read_from(size_t used, std::string_view text, bool is_last, EventScanner& scanner,
                   EventBatch& batch) {
    for (;; used = scanner.place()) {
      scanner.move_to(used);
      if (place_ == Place::kInDamage && !skip_damage(text, scanner)) {
        if (is_last) throw InputError(last_fault_);
        return std::max(used, std::min(text.rfind('}'), text.size()));
      }
      scanner.peek();
      used = scanner.place();
      const bool may_end = place_ == Place::kAtEnd || (place_ == Place::kInList && is_bare_);
      if (used == text.size() && (may_end || !is_last)) return used;
      if (read_next(scanner, batch, is_last)) continue;
      if (!is_last && scanner.place() + kLongestWord > text.size()) return used;
      const size_t byte = bytes_before_ + scanner.place();
      last_fault_ = say("is not valid JSON from byte {} on ({})", byte, say(scanner.fault()));
      if (place_ != Place::kInList && place_ != Place::kAfterDamage) throw InputError(last_fault_);
      if (damaged_++ == 0) first_fault_ = say("byte {} ({})", byte, say(scanner.fault()));
      place_ = Place::kInDamage;
    }
  }

  bool skip_damage(std::string_view text, EventScanner& scanner) {
    for (size_t at = scanner.place(); (at = text.find('}', at)) != std::string_view::npos; ++at) {
      const std::optional<size_t> border = border_at(text, at);
      if (!border) continue;
      scanner.move_to(*border);
      place_ = Place::kAfterDamage;
      return true;
    }
    return false;
  }

  // Reads a bracket, an event or a member of the outer object. It changes nothing if it fails.
  bool read_next(EventScanner& scanner, EventBatch& batch, bool is_last) {
    if (place_ == Place::kAtEnd)
      return scanner.fail(to_say("more text follows the end of the trace"));
    if (place_ == Place::kInObject) return read_member(scanner, batch);
    if (place_ == Place::kAtStart) {
      is_bare_ = scanner.take('[');
      if (!is_bare_ && !scanner.take('{'))
        return scanner.fail(to_say("it does not start with a list or an object"));
      place_ = is_bare_ ? Place::kInList : Place::kInObject;
      return true;
    }
    if (scanner.take(']')) {
      place_ = is_bare_ ? Place::kAtEnd : Place::kInObject;
      return true;
    }
    if (scanner.take(',')) return true;
    const bool is_object = scanner.peek() == '{';
    if (!scanner.scan_event(event_)) return false;
    // The border may have been one between two objects in the damaged event's arguments.
    if (place_ == Place::kAfterDamage && event_.phase.empty()) {
      scanner.move_to(scanner.place() - 1);
      place_ = Place::kInDamage;
      return true;
    }
    // Only what follows shows that a number is whole, or that a brace has really closed the event.
    // A crash can leave zero bytes after the last whole event, which is kept.
    const char next = scanner.peek();
    const bool has_ended = next == '\0' && (is_last || !scanner.is_at_end());
    if (next != ',' && next != ']' && !has_ended)
      return scanner.fail(to_say("a comma is missing after an event"));
    if (is_object) batch.add(event_);
    place_ = Place::kInList;
    return true;
  }

  bool read_member(EventScanner& scanner, EventBatch& batch) {
    if (scanner.take(',')) return true;
    if (scanner.take('}')) {
      place_ = Place::kAtEnd;
      return true;
    }
    std::string_view key, value;
    if (!scanner.scan_key(key)) return false;
    if (key == "traceEvents" && scanner.take('[')) {
      place_ = Place::kInList;
      return true;
    }
    TraceEvent event{.phase = "M", .name = key};
    const bool is_info = key == "distributedInfo" && scanner.peek() == '{';
    if (is_info ? !scanner.scan_arguments(event) : !scanner.scan_value(value)) return false;
    if (scanner.peek() != ',' && scanner.peek() != '}')
      return scanner.fail(to_say("a comma or a closing brace is missing"));
    if (!is_info) event.arguments[event.argument_count++] = {"value", value};
    if (is_info || key == "baseTimeNanoseconds") batch.add(event);
    return true;
  }

  const NewBatch& new_batch_;
  Place place_ = Place::kAtStart;
  bool is_bare_ = false;  // The list is the whole file, and no member of an object.
  TraceEvent event_;
  mutable size_t bytes_before_ = 0;  // A guess adds to it when it is handed over.
  size_t damaged_ = 0;
  Phrase first_fault_, last_fault_;
};

class VisitingBatch final : public EventBatch {
 public:
  explicit VisitingBatch(const std::function<void(const TraceEvent&)>& visit) : visit_(visit) {}
  void add(const TraceEvent& event) override { visit_(event); }
  void hand_over() override {}

 private:
  const std::function<void(const TraceEvent&)>& visit_;
};

}  // namespace

void visit_trace_events(const ByteSource& source,
                        const std::function<void(const TraceEvent&)>& visit) {
  constexpr size_t kBlockBytes = size_t{1} << 16;
  const NewBatch new_batch = [&] { return std::make_unique<VisitingBatch>(visit); };
  TraceParser parser(new_batch);
  PaddedText text;
  // A long value is scanned anew after each block, so the blocks grow with it.
  while (text.read_from(source, std::max(kBlockBytes, text.view().size() / 2)))
    text.drop_first(parser.read_on(text.view(), false));
  parser.read_on(text.view(), true);
}

void read_trace_events(const ByteSource& source, const NewBatch& new_batch) {
  TraceParser parser(new_batch);
  read_in_chunks(source, {}, parser);
}

}  // namespace npuprof::inline read
