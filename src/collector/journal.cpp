#include "collector/journal.h"

#include "collector/buffers.h"
#include "collector/failure.h"
#include "collector/text.h"
#include "layout/metadata_text.h"

namespace npuprof::collector {
namespace {

std::string line_of(std::string_view word, const std::string& cause, const std::string& effect) {
  return concat(word, '\t', join(parts_of(cause, "\t\n"), " "), '\t', effect, '\n');
}

}  // namespace

void Journal::add(std::string_view word, const std::string& cause, const std::string& effect) {
  const std::string line = line_of(word, cause, effect);
  const std::lock_guard lock(mutex_);
  if (lines_.find(line) != std::string::npos) return;
  lines_ += line;
  if (word == kLossWord) tell("warning", concat("the collector ", cause, "; ", effect));
}

void Journal::note(const std::string& cause, const std::string& effect) {
  add(kNoteWord, cause, effect);
}

void Journal::loss(const std::string& cause, const std::string& effect) {
  add(kLossWord, cause, effect);
}

void Journal::lose_events(uint64_t count, const std::string& reason) {
  if (count == 0) return;
  const std::lock_guard lock(mutex_);
  if (!lost_.contains(reason)) tell("warning", "events are being lost, as " + reason);
  lost_[reason] += count;
}

void Journal::collect_losses() {
  lose_events(events_without_room.exchange(0), "the buffers were full");
  lose_events(oversized_events.exchange(0), concat("a text had over ", kLongestText, " bytes"));
}

uint64_t Journal::lost_events() const {
  const std::lock_guard lock(mutex_);
  uint64_t total = 0;
  for (const auto& [reason, count] : lost_) total += count;
  return total;
}

std::string Journal::text() const {
  const std::lock_guard lock(mutex_);
  std::string text;
  for (const auto& [reason, count] : lost_) {
    text += line_of(kLossWord,
                    concat("lost ", count, count == 1 ? " event" : " events", ", as ", reason),
                    "they are not in the capture");
  }
  return text + lines_;
}

}  // namespace npuprof::collector
