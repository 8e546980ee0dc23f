// Decodes a large source on many threads. Each takes a run of slices, and writes its items into its
// own share of the final column. Recovery from damage needs the records before and after it, so a
// source with any damage is decoded again from its start, on one thread.
#pragma once

#include <tbb/parallel_for.h>

#include <algorithm>
#include <span>
#include <vector>

#include "base/column.h"
#include "base/distinct.h"
#include "read/decode/source_reader.h"

namespace npuprof::inline read {

// The rows of a column that one part may fill.
template <class Item>
class ColumnShare {
 public:
  explicit ColumnShare(std::span<Item> room) : room_(room) {}

  // A file may have grown since it was listed. What does not fit is only counted.
  void push_back(const Item& item) {
    if (size_ < room_.size()) room_[size_] = item;
    ++size_;
  }
  bool has_overflowed() const { return size_ > room_.size(); }
  std::span<Item> filled() const { return room_.first(size_); }

 private:
  std::span<Item> room_;
  size_t size_ = 0;
};

// What a part's decoder found besides its items, and where those are in the column.
template <class Item, class Rest>
struct DecodedPart {
  std::span<Item> items;
  Rest rest;
};

// `decode(reader, items)` pushes back at most one item for each record, and returns whatever else
// it found. If `stands_alone` denies that for any part, the source is decoded as a whole.
template <class Record, class Item, class Decode, class StandsAlone>
auto decode_in_parts(SourceReader& reader, Column<Item>& items, const Decode& decode,
                     const StandsAlone& stands_alone) {
  using Part = DecodedPart<Item, std::invoke_result_t<Decode, SourceReader&, Column<Item>&>>;
  const std::vector<SliceSeries> runs =
      items.empty() ? reader.cut_into_parts(sizeof(Record)) : std::vector<SliceSeries>();
  if (runs.size() > 1) {
    Column<Item> all = unset_column<Item>(reader.most_records<Record>());
    std::vector<SourceReader> readers;
    std::vector<ColumnShare<Item>> shares;
    std::span<Item> room = all;
    for (const SliceSeries& run : runs) {
      const size_t records =
          readers.emplace_back(reader.reader_of(run)).template most_records<Record>();
      shares.emplace_back(room.first(records));
      room = room.subspan(records);
    }
    std::vector<Part> parts(runs.size());
    tbb::parallel_for(size_t{0}, runs.size(), [&](size_t index) {
      // Neighbours in `readers` and `shares` have one cache line, so each thread works on copies.
      SourceReader own_reader = readers[index];
      ColumnShare<Item> own_share = shares[index];
      parts[index].rest = decode(own_reader, own_share);
      readers[index] = std::move(own_reader);
      shares[index] = own_share;
    });
    if (std::ranges::none_of(shares, &ColumnShare<Item>::has_overflowed) &&
        std::ranges::all_of(parts, stands_alone, &Part::rest) && reader.absorb_if_sound(readers)) {
      size_t size = 0;
      for (size_t index = 0; index < parts.size(); ++index) {
        const std::span<Item> filled = shares[index].filled();
        parts[index].items = std::span(all).subspan(size, filled.size());
        if (parts[index].items.data() != filled.data())
          std::ranges::copy(filled, parts[index].items.begin());
        size += filled.size();
      }
      all.resize(size);
      items.swap(all);
      return parts;
    }
  }
  items.reserve(reader.most_records<Record>());
  std::vector<Part> whole(1);
  whole.front().rest = decode(reader, items);
  whole.front().items = items;
  return whole;
}

template <class Record, class Item, class Decode>
auto decode_in_parts(SourceReader& reader, Column<Item>& items, const Decode& decode) {
  return decode_in_parts<Record>(reader, items, decode, [](const auto& /*rest*/) { return true; });
}

// Each part has numbered some values in order of first appearance, and `number` refers to those.
// Renumbers the items as one decoder would have, and returns the values of all parts.
template <class Item, class Rest, class Value>
std::vector<Value> number_across_parts(std::vector<DecodedPart<Item, Rest>>& parts,
                                       Distinct<Value> Rest::*values, Row Item::*number) {
  Distinct<Value>& all = parts.front().rest.*values;
  std::vector<std::vector<Row>> numbers(parts.size());
  for (size_t index = 1; index < parts.size(); ++index) {
    for (const Value& value : (parts[index].rest.*values).values())
      numbers[index].push_back(all.add(value));
  }
  tbb::parallel_for(size_t{1}, parts.size(), [&](size_t index) {
    for (Item& item : parts[index].items) item.*number = numbers[index][item.*number];
  });
  return std::move(all).take();
}

}  // namespace npuprof::inline read
