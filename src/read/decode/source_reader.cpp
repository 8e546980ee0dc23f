#include "read/decode/source_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/say.h"
#include "base/strings.h"
#include "base/threads.h"

namespace npuprof::inline read {
namespace {

constexpr uint64_t kBlockBytes = 128 << 10;  // Stays in the core's cache between read and decode.

}  // namespace

uint64_t SourceReader::bytes() const {
  uint64_t total = 0;
  for (const SliceSeries& series : series_) {
    for (const SliceFile& slice : series.slices) total += slice.bytes;
  }
  return total;
}

std::vector<std::byte> SourceReader::head(size_t size) const {
  if (series_.empty() || !series_.front().slices.front().open) return {};
  std::vector<std::byte> bytes(size);
  try {
    bytes.resize(series_.front().slices.front().open()(bytes));
  } catch (const InputError&) {
    bytes.clear();
  }
  return bytes;
}

std::vector<SliceSeries> SourceReader::cut_into_parts(size_t record_bytes) const {
  constexpr uint64_t kLeastPartBytes = 1 << 20;
  const size_t count = parts_worth_making(bytes() / kLeastPartBytes);
  if (count == 1) return {};
  const uint64_t bytes_each = bytes() / count;
  std::vector<SliceSeries> parts;
  for (const SliceSeries& series : series_) {
    uint64_t part_bytes = 0, expected = 0;
    for (const SliceFile& slice : series.slices) {
      if (slice.number != expected++) return {};
      if (slice.number == 0 || (part_bytes >= bytes_each && part_bytes % record_bytes == 0)) {
        parts.push_back({series.path, series.is_unaging});
        part_bytes = 0;
      }
      parts.back().slices.push_back(slice);
      part_bytes += slice.bytes;
    }
  }
  return parts;
}

SourceReader SourceReader::reader_of(const SliceSeries& part) const {
  SourceReader reader({&part, 1}, *clock_, *progress_, wanted_);
  reader.first_slice_ = part.slices.front().number;
  return reader;
}

bool SourceReader::absorb_if_sound(std::span<const SourceReader> parts) {
  if (!std::ranges::all_of(parts, [](const SourceReader& part) { return part.damage_.empty(); }))
    return false;
  for (const SourceReader& part : parts) {
    records_ += part.records_;
    for (const auto& [type, count] : part.skipped_types_) skipped_types_[type] += count;
  }
  return true;
}

void SourceReader::report(uint64_t slice, Phrase cause) {
  damage_.push_back({fmt::format("{}.slice_{}", current_->path, slice), std::move(cause)});
}

void SourceReader::read(Cutter& cutter) {
  block_.resize(std::min(bytes() + 1, kBlockBytes));
  for (const SliceSeries& series : series_) {
    current_ = &series;
    cutter.interrupt(std::nullopt);
    uint64_t expected = first_slice_;
    for (const SliceFile& slice : series.slices) {
      if (slice.number > expected) skip_missing(expected, slice.number, cutter);
      read_slice(slice, &slice == &series.slices.back(), cutter);
      expected = slice.number + 1;
    }
  }
}

void SourceReader::skip_missing(uint64_t first, uint64_t end, Cutter& cutter) {
  Phrase cause =
      end - first > 1 ? say("is missing, as are the slices up to {}", end - 1) : say("is missing");
  if (first == 0 && !current_->is_unaging)
    cause = say("{} (a storage limit drops the oldest slices)", cause);
  report(first, std::move(cause));
  // The last slice ends with a record, so counting back from there finds where records start.
  uint64_t bytes_after = 0;
  for (const SliceFile& slice : current_->slices) {
    if (slice.number >= end) bytes_after += std::max(slice.bytes, slice.recorded_bytes.value_or(0));
  }
  cutter.interrupt(Cutter::Gap{.bytes_after = bytes_after});
}

void SourceReader::read_slice(const SliceFile& slice, bool is_last, Cutter& cutter) {
  uint64_t size = 0;
  Phrase cause;
  try {
    if (!slice.open) throw InputError(say("is missing"));
    const ByteSource source = slice.open();
    for (size_t count = block_.size(); count == block_.size(); size += count) {
      count = source(block_);
      if (count > 0) cutter.feed({block_.data(), count}, size == 0);
      progress_->advance(count);
    }
    if (size < slice.recorded_bytes.value_or(0)) {
      cause = say("is cut short: it has {} of its {} bytes", size, *slice.recorded_bytes);
    }
  } catch (const InputError& error) {
    cause = error.message();
  }
  if (!cause.empty()) {
    const uint64_t whole = std::max({size, slice.bytes, slice.recorded_bytes.value_or(0)});
    report(slice.number, std::move(cause));
    cutter.interrupt(Cutter::Gap{.bytes_lost = whole - size});
  } else if (is_last) {
    cutter.finish();
  }
  const Cutter::Tally tally = cutter.take_tally();
  records_ += tally.records;
  if (tally.follows_torn_record && slice.number > 0) {
    report(slice.number - 1, say("ends in the middle of a record"));
  }
  if (tally.bad_records > 0)
    report(slice.number, say("has {}", how_many(tally.bad_records, "{} bad records")));
  if (tally.ends_in_torn_record) report(slice.number, say("ends in the middle of a record"));
}

}  // namespace npuprof::inline read
