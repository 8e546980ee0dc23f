#include "read/decode/cutters.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "layout/host_records.h"
#include "read/decode/source_reader.h"
#include "tests/support/memory_slice.h"
#include "tests/unit/pick.h"

namespace npuprof {
namespace {

using Texts = std::vector<std::string>;

constexpr size_t kSize = 16;
constexpr char kMagic = 'Z';  // Twice.
static_assert(kHostMagic == kMagic * 0x101);

struct BareRecord {
  std::array<char, kSize> bytes;
};
struct MagicRecord : BareRecord {
  static constexpr auto kRecognise = has_host_magic;
};

// Numbered, so that they are distinct and in order.
Texts make_records(size_t count) {
  Texts records;
  for (size_t index = 0; index < count; ++index) records.push_back(fmt::format("ZZ{:014}", index));
  return records;
}

std::string joined(const Texts& parts, std::string_view ending = "") {
  std::string whole;
  for (const std::string& part : parts) whole.append(part).append(ending);
  return whole;
}

std::vector<std::string_view> split_anywhere(std::string_view bytes, Dice& dice) {
  const size_t longest = pick(1, 4 * kSize);
  std::vector<std::string_view> parts;
  for (; !bytes.empty(); bytes.remove_prefix(parts.back().size())) {
    parts.push_back(bytes.substr(0, 1 + dice.below(longest)));
  }
  return parts;
}

enum class Split : uint8_t { kBlocks, kBlocksAndSlices };

Cutter::Tally feed(Cutter& cutter, std::string_view bytes, Split split, Dice& dice) {
  for (const std::string_view block : split_anywhere(bytes, dice)) {
    // A copy of its own lets ASan see a read beyond the block.
    const std::vector<char> copy(block.begin(), block.end());
    cutter.feed(std::as_bytes(std::span(copy)), split == Split::kBlocksAndSlices && dice.one_in(2));
  }
  cutter.finish();
  return cutter.take_tally();
}

RecordCutter record_cutter(RecordCutter::Recogniser recognise, Texts& found) {
  return {kSize, recognise, [&found](std::span<const std::byte> run) {
            RC_ASSERT(run.size() % kSize == size_t{0});
            for (size_t at = 0; at < run.size(); at += kSize) {
              found.emplace_back(reinterpret_cast<const char*>(&run[at]), kSize);
            }
            return size_t{0};
          }};
}

EntryCutter entry_cutter(Texts& found) {
  return EntryCutter([&found](std::string_view key, std::string_view value) {
    found.push_back(fmt::format("{}:{}", key, value));
    return true;
  });
}

bool reports_damage(const Cutter::Tally& tally) {
  return tally.bad_records > 0 || tally.follows_torn_record || tally.ends_in_torn_record;
}

// The records that have no byte in [begin, end).
Texts untouched(const Texts& records, size_t begin, size_t end) {
  Texts kept;
  for (size_t index = 0; index < records.size(); ++index) {
    if ((index + 1) * kSize <= begin || index * kSize >= end) kept.push_back(records[index]);
  }
  return kept;
}

bool has_in_order(const Texts& found, const Texts& wanted) {
  auto next = found.begin();
  return std::all_of(wanted.begin(), wanted.end(), [&](const std::string& each) {
    next = std::find(next, found.end(), each);
    return next != found.end();
  });
}

RC_GTEST_PROP(RecordCutter, AnySplitGivesTheSameRecords, ()) {
  Dice dice;
  Texts records = make_records(pick(0, 40));
  for (std::string& record : records) {
    // A payload may hold the magic number by chance.
    std::replace_if(
        record.begin(), record.end(), [&](char) { return dice.one_in(3); }, kMagic);
  }
  Texts found;
  RecordCutter cutter = record_cutter(dice.one_in(4) ? nullptr : has_host_magic, found);
  const Cutter::Tally tally = feed(cutter, joined(records), Split::kBlocksAndSlices, dice);
  RC_ASSERT(found == records);
  RC_ASSERT(tally.records == records.size());
  RC_ASSERT(!reports_damage(tally));
}

RC_GTEST_PROP(RecordCutter, OverwrittenBytesCostOnlyTheirRecords, ()) {
  Dice dice;
  const Texts records = make_records(pick(1, 30));
  std::string bytes = joined(records);
  const size_t begin = pick(0, bytes.size() - 1);
  const size_t count = pick(1, bytes.size() - begin);
  bytes.replace(begin, count, count, '?');
  Texts expected;
  for (size_t at = 0; at < bytes.size(); at += kSize) {
    if (bytes.substr(at, 2) == "ZZ") expected.push_back(bytes.substr(at, kSize));
  }
  Texts found;
  RecordCutter cutter = record_cutter(has_host_magic, found);
  const Cutter::Tally tally = feed(cutter, bytes, Split::kBlocksAndSlices, dice);
  RC_ASSERT(found == expected);
  RC_ASSERT(tally.bad_records == records.size() - expected.size());
}

RC_GTEST_PROP(RecordCutter, InsertedBytesCostOnlyTheirRecord, ()) {
  Dice dice;
  const Texts records = make_records(pick(1, 30));
  std::string bytes = joined(records);
  const size_t at = pick(0, bytes.size());
  bytes.insert(at, pick(1, 3 * kSize), '?');
  Texts found;
  RecordCutter cutter = record_cutter(has_host_magic, found);
  RC_ASSERT(reports_damage(feed(cutter, bytes, Split::kBlocksAndSlices, dice)));
  RC_ASSERT(has_in_order(found, untouched(records, at, at)));
  RC_ASSERT(found.size() <= records.size());
}

RC_GTEST_PROP(RecordCutter, RemovedBytesCostTheirRecordsAndAtMostTheNext, ()) {
  Dice dice;
  const Texts records = make_records(pick(1, 30));
  std::string bytes = joined(records);
  const size_t begin = pick(0, bytes.size() - 1);
  const size_t count = pick(1, bytes.size() - begin);
  bytes.erase(begin, count);
  Texts found;
  RecordCutter cutter = record_cutter(has_host_magic, found);
  const Cutter::Tally tally = feed(cutter, bytes, Split::kBlocksAndSlices, dice);
  // A record that lost its end looks whole, and takes in the start of the next.
  RC_ASSERT(has_in_order(found, untouched(records, begin, begin + count + kSize)));
  RC_ASSERT(reports_damage(tally) || count % kSize == 0);
}

RC_GTEST_PROP(Cutters, GarbageAndGapsGiveOnlyWellFormedRecords, ()) {
  Dice dice;
  Texts records, entries;
  RecordCutter for_records = record_cutter(has_host_magic, records);
  EntryCutter for_entries = entry_cutter(entries);
  std::string bytes(pick(0, 1000), '\0');
  for (char& byte : bytes) byte = std::string_view("ZZZ1_:\r\n\xEF")[dice.below(9)];
  for (Cutter* cutter : std::array<Cutter*, 2>{&for_records, &for_entries}) {
    for (const std::string_view block : split_anywhere(bytes, dice)) {
      if (dice.one_in(20)) cutter->interrupt(std::nullopt);
      if (dice.one_in(20)) cutter->interrupt(Cutter::Gap{.bytes_lost = dice.bits()});
      if (dice.one_in(20)) cutter->interrupt(Cutter::Gap{.bytes_after = dice.bits()});
      cutter->feed(std::as_bytes(std::span(block)), dice.one_in(2));
    }
    cutter->finish();
  }
  RC_ASSERT(records.size() <= bytes.size() / kSize);
  for (const std::string& record : records) RC_ASSERT(record.starts_with("ZZ"));
  for (const std::string& entry : entries) RC_ASSERT(entry.find('\n') == std::string::npos);
}

// Reads the records as slices, of which one has lost its end or is gone.
template <class Record>
void check_loss_of_a_slice(bool is_gone) {
  Dice dice;
  const Texts records = make_records(pick(10, 30));
  const std::string bytes = joined(records);
  const std::vector<std::string_view> parts = split_anywhere(bytes, dice);
  // Nothing tells that a last slice is gone.
  const size_t victim = pick(0, parts.size() - (is_gone ? 2 : 1));
  const size_t kept = is_gone ? 0 : pick(0, parts[victim].size() - 1);
  SliceSeries series{.path = "data"};
  for (size_t number = 0; number < parts.size(); ++number) {
    if (number == victim && is_gone) continue;
    series.slices.push_back(
        memory_slice(number, number == victim ? parts[number].substr(0, kept) : parts[number]));
    series.slices.back().recorded_bytes = parts[number].size();
  }
  const Clock clock;
  Progress progress;
  SourceReader reader({&series, 1}, clock, progress);
  Texts found;
  reader.for_each<Record>([&](const Record& record) {
    found.emplace_back(record.bytes.data(), kSize);
    return true;
  });
  const auto start = static_cast<size_t>(parts[victim].data() - bytes.data());
  RC_ASSERT(found == untouched(records, start + kept, start + parts[victim].size()));
  RC_ASSERT(reader.damage().size() == size_t{1});
  RC_ASSERT(reader.damage().front().path == fmt::format("data.slice_{}", victim));
}

RC_GTEST_PROP(SourceReader, ACutSliceCostsOnlyItsRecords, ()) {
  check_loss_of_a_slice<MagicRecord>(false);
  check_loss_of_a_slice<BareRecord>(false);
}

RC_GTEST_PROP(SourceReader, AMissingSliceCostsOnlyItsRecords, ()) {
  check_loss_of_a_slice<MagicRecord>(true);
  check_loss_of_a_slice<BareRecord>(true);
}

Texts make_entries(std::string_view name) {
  Texts entries(pick(1, 20));
  for (size_t index = 0; index < entries.size(); ++index) {
    entries[index] = fmt::format("5000_{0}:{1}{0}", index, name);
  }
  return entries;
}

RC_GTEST_PROP(EntryCutter, AnySplitGivesTheSameEntries, ()) {
  Dice dice;
  // A slice that starts with digits and a colon is taken to start an entry, so only blocks may
  // part such a name.
  const Split split = dice.one_in(2) ? Split::kBlocks : Split::kBlocksAndSlices;
  const Texts entries = make_entries(split == Split::kBlocks ? "add_1:0" : "aten.add_");
  std::string bytes =
      (dice.one_in(2) ? "\xEF\xBB\xBF" : "") + joined(entries, dice.one_in(2) ? "\r\n" : "\n");
  if (dice.one_in(2)) bytes.pop_back();
  Texts found;
  EntryCutter cutter = entry_cutter(found);
  RC_ASSERT(!reports_damage(feed(cutter, bytes, split, dice)));
  RC_ASSERT(found == entries);
}

RC_GTEST_PROP(EntryCutter, ABadLineCostsOnlyItself, ()) {
  Dice dice;
  Texts entries = make_entries("name");
  const size_t victim = pick(0, entries.size() - 1);
  entries[victim][0] = '?';
  Texts found;
  EntryCutter cutter = entry_cutter(found);
  const Cutter::Tally tally = feed(cutter, joined(entries, "\n"), Split::kBlocksAndSlices, dice);
  entries.erase(entries.begin() + static_cast<ptrdiff_t>(victim));
  RC_ASSERT(found == entries);
  RC_ASSERT(tally.bad_records == uint64_t{1});
}

TEST(EntryCutter, ASliceMayLackItsLastLineFeed) {
  Texts found;
  EntryCutter cutter = entry_cutter(found);
  for (const std::string_view slice : {"1:one", "2:two"}) {
    cutter.feed(std::as_bytes(std::span(slice)), true);
  }
  cutter.finish();
  EXPECT_EQ(found, (Texts{"1:one", "2:two"}));
}

}  // namespace
}  // namespace npuprof
