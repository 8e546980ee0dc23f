// Reads one source's slices as records, dictionary entries or lines. Damage costs only the records
// that it touches, and the reader keeps an account of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/phrase.h"
#include "base/progress.h"
#include "layout/record.h"
#include "read/capture/clock.h"
#include "read/capture/slices.h"
#include "read/decode/cutters.h"
#include "read/decode/line_cutter.h"
#include "read/decode/sized_cutter.h"

namespace npuprof::inline read {

class SourceReader {
 public:
  struct Damage {
    std::string path;
    Phrase cause;
  };

  SourceReader(std::span<const SliceSeries> series, const Clock& clock, Progress& progress,
               TickRange wanted = {})
      : series_(series), clock_(&clock), progress_(&progress), wanted_(wanted) {}

  // `accept` returns false for a record whose content is impossible.
  template <class Record, class Accept>
  void for_each(Accept accept) {
    RecordCutter::Recogniser recognise = nullptr;
    if constexpr (requires { Record::kRecognise; }) recognise = Record::kRecognise;
    RecordCutter cutter(sizeof(Record), recognise, [&](std::span<const std::byte> run) {
      size_t rejected = 0;
      for (size_t at = 0; at < run.size(); at += sizeof(Record)) {
        if (!accept(load<Record>(&run[at]))) ++rejected;
      }
      return rejected;
    });
    read(cutter);
  }
  void for_each_entry(EntryCutter::Handler accept) {
    EntryCutter cutter(std::move(accept));
    read(cutter);
  }
  void for_each_line(LineCutter::Handler accept, char line_end = '\n') {
    LineCutter cutter(std::move(accept), line_end);
    read(cutter);
  }
  void for_each_sized(SizedCutter::Framing framing, SizedCutter::Handler accept) {
    SizedCutter cutter(framing, std::move(accept));
    read(cutter);
  }

  // Runs of slices that each begin with a record, unless the source is damaged. There are none if
  // it is too small to share among threads, or if a slice is missing.
  std::vector<SliceSeries> cut_into_parts(size_t record_bytes) const;
  // The result must not outlive `part`.
  SourceReader reader_of(const SliceSeries& part) const;
  // Takes over the counts of the parts' readers, unless one of them has met damage.
  bool absorb_if_sound(std::span<const SourceReader> parts);

  // Up to that many bytes from the start. Reading the records reports any damage.
  std::vector<std::byte> head(size_t size) const;

  template <class Record>
  size_t most_records() const {
    return bytes() / sizeof(Record);
  }
  bool is_plausible(uint64_t ticks) const { return clock_->is_plausible(ticks); }
  // A decoder may pass over a sound record that is not wanted.
  bool wants(uint64_t ticks) const { return wants(ticks, ticks); }
  bool wants(uint64_t begin_ticks, uint64_t end_ticks) const {
    return end_ticks >= wanted_.first && begin_ticks <= wanted_.last;
  }
  // Of the record being passed.
  bool is_unaging() const { return current_->is_unaging; }
  // For a sound record of a type that has no decoder.
  void skip_type(uint32_t type) { ++skipped_types_[type]; }

  uint64_t bytes() const;
  uint64_t records() const { return records_; }
  const std::vector<Damage>& damage() const { return damage_; }
  const std::map<uint32_t, uint64_t>& skipped_types() const { return skipped_types_; }

 private:
  void read(Cutter& cutter);
  void skip_missing(uint64_t first, uint64_t end, Cutter& cutter);
  void read_slice(const SliceFile& slice, bool is_last, Cutter& cutter);
  void report(uint64_t slice, Phrase cause);

  std::span<const SliceSeries> series_;
  const Clock* clock_;
  Progress* progress_;
  TickRange wanted_;
  uint64_t first_slice_ = 0;
  const SliceSeries* current_ = nullptr;
  std::vector<std::byte> block_;
  uint64_t records_ = 0;
  std::vector<Damage> damage_;
  std::map<uint32_t, uint64_t> skipped_types_;
};

}  // namespace npuprof::inline read
