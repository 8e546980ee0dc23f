#include "read/decode/cutters.h"

#include <algorithm>

#include "base/strings.h"

namespace npuprof::inline read {
namespace {

constexpr size_t kRecognisedBytes = 4;
constexpr size_t kLongestLine = size_t{1} << 20;

// The position of the colon after a key, or 0.
size_t key_length(std::string_view line) {
  const size_t end = line.find_first_not_of("0123456789_");
  return end != std::string_view::npos && line[end] == ':' ? end : 0;
}

}  // namespace

bool RecordCutter::starts_record(std::span<const std::byte> bytes, size_t at) const {
  return at + kRecognisedBytes <= bytes.size() && (recognise_ == nullptr || recognise_(&bytes[at]));
}

void RecordCutter::end_skipping() {
  // Just after a gap, less than a record is the rest of one that the gap tore.
  tally().bad_records += (skipped_ + (follows_gap_ ? 0 : size_ - 1)) / size_;
  skipped_ = 0;
  follows_gap_ = false;
}

size_t RecordCutter::cut(std::span<const std::byte> bytes, bool is_final) {
  size_t at = 0;
  while (at + size_ <= bytes.size()) {
    bool is_sound = starts_record(bytes, at);
    if (is_sound && skipped_ % size_ != 0) {
      // Off the old grid a magic number may be chance, so the next record has to confirm it.
      const bool can_confirm = at + size_ + kRecognisedBytes <= bytes.size();
      if (!can_confirm && !is_final) break;
      is_sound = !can_confirm || starts_record(bytes, at + size_);
    }
    if (!is_sound) {
      ++at;
      ++skipped_;
      continue;
    }
    end_skipping();
    size_t end = at + size_;
    while (end + size_ <= bytes.size() && starts_record(bytes, end)) end += size_;
    const size_t rejected = handle_(bytes.subspan(at, end - at));
    tally().bad_records += rejected;
    tally().records += (end - at) / size_ - rejected;
    at = end;
  }
  return at;
}

void RecordCutter::feed(std::span<const std::byte> block, bool starts_slice) {
  const size_t dropped = std::min(bytes_to_drop_, block.size());
  // A slice that plainly starts with records overrules a guess from sizes.
  const bool starts_afresh = starts_slice && recognise_ != nullptr && block.size() >= size_ &&
                             starts_record(block, 0) &&
                             (block.size() == size_ || starts_record(block, size_));
  const auto rules_out_record = [&](size_t at) {
    return at + kRecognisedBytes <= block.size() && !starts_record(block, at);
  };
  if (starts_afresh && dropped > 0 && rules_out_record(dropped)) {
    bytes_to_drop_ = 0;
  } else {
    block = block.subspan(dropped);
    bytes_to_drop_ -= dropped;
  }
  const bool is_mid_record = skipped_ == 0 && !pending_.empty();
  if (starts_afresh && is_mid_record && rules_out_record(size_ - pending_.size())) {
    tally().follows_torn_record = true;
    pending_.clear();
  }
  if (skipped_ == 0 && !pending_.empty()) {
    // Complete the one record, so that the rest of the block need not be copied.
    const auto head = block.first(std::min(size_ - pending_.size(), block.size()));
    pending_.insert(pending_.end(), head.begin(), head.end());
    pending_.erase(pending_.begin(), pending_.begin() + std::ptrdiff_t(cut(pending_, false)));
    block = block.subspan(head.size());
  }
  if (pending_.empty()) {
    block = block.subspan(cut(block, false));
    pending_.assign(block.begin(), block.end());
  } else {
    pending_.insert(pending_.end(), block.begin(), block.end());
    pending_.erase(pending_.begin(), pending_.begin() + std::ptrdiff_t(cut(pending_, false)));
  }
}

void RecordCutter::interrupt(std::optional<Gap> gap) {
  const uint64_t into_record = pending_.size() + skipped_ + (size_ - bytes_to_drop_);
  cut(pending_, true);
  end_skipping();
  pending_.clear();
  follows_gap_ = gap.has_value();
  if (!gap) {
    bytes_to_drop_ = 0;
  } else if (gap->bytes_lost) {
    bytes_to_drop_ = (size_ - (into_record + *gap->bytes_lost % size_) % size_) % size_;
  } else {
    bytes_to_drop_ = gap->bytes_after % size_;
  }
}

void RecordCutter::finish() {
  const size_t left = pending_.size() - cut(pending_, true);
  if (skipped_ > 0) {
    skipped_ += left;
  } else {
    tally().ends_in_torn_record = left > 0;
  }
  end_skipping();
  pending_.clear();
}

void EntryCutter::end_line() {
  std::string_view line = without_byte_order_mark(line_);
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (!trim(line).empty()) {
    const size_t colon = key_length(line);
    const bool is_sound = colon > 0 && line_.size() <= kLongestLine &&
                          handle_(line.substr(0, colon), line.substr(colon + 1));
    ++(is_sound ? tally().records : tally().bad_records);
  }
  line_.clear();
}

void EntryCutter::feed(std::span<const std::byte> block, bool starts_slice) {
  std::string_view text(reinterpret_cast<const char*>(block.data()), block.size());
  // A slice may lack its last line feed, or may end in the middle of a line.
  if (starts_slice && key_length(line_) > 0 && key_length(text) > 0) end_line();
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    if (line_.size() <= kLongestLine) line_.append(text.substr(0, end));
    if (end == text.size()) break;
    end_line();
    text.remove_prefix(end + 1);
  }
}

void EntryCutter::interrupt(std::optional<Gap> /*gap*/) { line_.clear(); }

}  // namespace npuprof::inline read
