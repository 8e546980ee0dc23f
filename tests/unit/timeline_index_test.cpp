#include "app/server/timeline_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "app/server/window.h"

namespace npuprof::server {
namespace {

Layer layer_of(const std::vector<Interval>& spans) {
  const auto emit = [&spans](size_t begin, size_t end, EventSink& sink) {
    for (size_t row = begin; row < end; ++row) {
      const Argument argument{"row", row};
      const auto [start_ns, end_ns] = spans[row];
      sink.slice({0, "slice", start_ns, end_ns - start_ns, {&argument, 1}});
    }
  };
  return {.sources = {{spans.size(), emit}}};
}

TEST(TimelineIndex, KeepsEverySliceOfAWindowInLanesThatDoNotOverlap) {
  std::mt19937_64 random(1);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  std::vector<Interval> spans(3000);
  for (Interval& span : spans) {
    span.start_ns = below(1'000'000);
    span.end_ns = span.start_ns + below(int64_t{1} << below(14));
  }
  const Layer layer = layer_of(spans);
  const TimelineIndex index = index_layers({&layer, 1});
  const std::vector<Lane>& lanes = index.tracks.at(0).lanes;
  for (int trial = 0; trial < 200; ++trial) {
    const int64_t from_ns = below(1'000'000);
    const Interval window{from_ns, from_ns + below(int64_t{1} << below(21))};
    const auto bits = static_cast<int>(below(16));
    const auto count_within = [&](int64_t margin_ns) {
      return std::ranges::count_if(spans, [&](Interval span) {
        return span.end_ns >= window.start_ns - margin_ns &&
               span.start_ns <= window.end_ns + margin_ns;
      });
    };
    int64_t count = 0;
    for (const Lane& lane : lanes) {
      int64_t free_ns = INT64_MIN;
      lane.visit(window, bits, [&](const SliceRun& run) {
        EXPECT_GE(run.start_ns, std::exchange(free_ns, run.end_ns));
        EXPECT_TRUE(run.count == 1 || run.end_ns - run.start_ns <= int64_t{2} << bits);
        count += run.count;
      });
    }
    EXPECT_GE(count, count_within(0));
    EXPECT_LE(count, count_within(int64_t{1} << bits));
  }
  const IndexedSlice slice = index.slice_at({0, 1, 7});
  int64_t row = -1;
  revisit(index, {0, 1, 7}, [&](const Slice& whole) { row = whole.arguments[0].value.integer(); });
  EXPECT_EQ(spans.at(row).end_ns, slice.end_ns);
}

TEST(TimelineIndex, CountsWhatIsTooDeepOrTooFarAway) {
  constexpr int64_t kNow = 1'780'000'000'000'000'000;
  std::vector<Interval> spans = {{0, 5}, {0, kNow}, {INT64_MAX - 1, INT64_MAX}};
  for (int64_t depth = 0; depth < 300; ++depth) spans.push_back({kNow + depth, kNow + 999 - depth});
  const Layer layer = layer_of(spans);
  const TimelineIndex index = index_layers({&layer, 1});
  EXPECT_EQ(index.strays, 3);
  EXPECT_EQ(index.too_deep, 300 - TimelineIndex::kMaxLanes);
  EXPECT_EQ(index.span.start_ns, kNow);
  EXPECT_EQ(index.span.end_ns, kNow + 999);
}

TEST(TimelineIndex, PackedSlicesComeBackWhateverTheirFieldsNeed) {
  std::mt19937_64 random(2);
  std::vector<IndexedSlice> slices;
  PackedSlices packed;
  int64_t now_ns = -(int64_t{1} << 52);
  for (int bits = 0; bits <= 50; ++bits) {
    const auto number = [&] { return static_cast<int64_t>(random() % (uint64_t{1} << bits)); };
    const size_t rows = bits < 50 ? PackedSlices::kBlockRows : 3;
    for (size_t row = 0; row < rows; ++row) {
      now_ns += number();
      slices.push_back({now_ns, now_ns + number(), static_cast<uint32_t>(number()),
                        UINT32_MAX - static_cast<uint32_t>(number())});
    }
    packed.add_block(std::span(slices).last(rows));
  }
  const auto fields = [](const IndexedSlice& each) {
    return std::tuple(each.start_ns, each.end_ns, each.name, each.item);
  };
  ASSERT_EQ(packed.size(), slices.size());
  for (size_t row = 0; row < slices.size(); ++row) {
    EXPECT_EQ(fields(packed[row]), fields(slices[row])) << row;
  }
}

TEST(TimelineIndex, PackedAndPlainLeavesGiveTheSameRuns) {
  std::mt19937_64 random(3);
  const auto number = [&] { return static_cast<int64_t>(random() % (1U << random() % 12)); };
  Column<IndexedSlice> slices;
  LaneStack stack;
  for (int64_t now_ns = -100'000; slices.size() < 5001; now_ns = slices.back().end_ns + 1) {
    now_ns += number();
    slices.push_back({now_ns, now_ns + number(), static_cast<uint32_t>(number()), 0});
    stack.add(slices.back());
  }
  const Lane packed(std::move(stack.finish().at(0)));
  const Pyramid<Column<IndexedSlice>, SliceRun> plain(std::move(slices));
  for (int bits = 0; bits < 20; ++bits) {
    const auto runs_of = [&](const auto& lane) {
      std::vector<std::array<int64_t, 6>> runs;
      lane.visit(
          {-150'000 + bits * 5000, 1'000'000 + bits * 100'000}, bits, [&](const SliceRun& run) {
            runs.push_back(
                {run.start_ns, run.end_ns, run.busy_ns, run.longest_ns, run.name, run.count});
          });
      return runs;
    };
    EXPECT_EQ(runs_of(packed), runs_of(plain)) << bits;
  }
}

TEST(TimelineIndex, ALateSliceGetsTheLaneThatItWouldHaveHadInOrder) {
  std::vector<Interval> spans;
  for (int64_t at = 0; at < 100; ++at) spans.push_back({10 * at + 1, 10 * at + 5});
  spans.push_back({0, 500});
  const Layer layer = layer_of(spans);
  const TimelineIndex index = index_layers({&layer, 1});
  EXPECT_EQ(index.slice_at({0, 0, 0}).item, 100);
  EXPECT_EQ(index.tracks.at(0).lanes.at(0).leaves().size(), 51);
  EXPECT_EQ(index.tracks.at(0).lanes.at(1).leaves().size(), 50);
}

// Counts the summaries that a visit looks at.
struct CountingRun {
  static inline size_t reads = 0;
  int64_t start_ns, end_ns;

  static CountingRun of(int64_t time_ns) {
    ++reads;
    return {time_ns, time_ns};
  }
  void absorb(const CountingRun& later) {
    ++reads;
    end_ns = later.end_ns;
  }
};

TEST(TimelineIndex, AWindowCostsByPixelsAndNotByEvents) {
  constexpr int kSpanBits = 30, kPixelBits = 7;
  for (const int64_t events : {1'000, 10'000, 100'000, 1'000'000}) {
    Column<int64_t> times(events);
    for (int64_t row = 0; row < events; ++row) times[row] = (row << kSpanBits) / events;
    const Pyramid<Column<int64_t>, CountingRun> pyramid(std::move(times));
    for (int bits = kSpanBits; bits >= kPixelBits; --bits) {
      CountingRun::reads = 0;
      pyramid.visit({0, int64_t{1} << bits}, bits - kPixelBits, [](const CountingRun&) {});
      EXPECT_LE(CountingRun::reads, 40U << kPixelBits) << events << " events, 2^" << bits << " ns";
    }
  }
}

TEST(TimelineIndex, TenMillionReadingsGiveASmallReplyWithTheirSpike) {
  constexpr int64_t kReadings = 10'000'000, kSpike = 7'654'321;
  const auto emit = [](size_t begin, size_t end, EventSink& sink) {
    for (auto row = static_cast<int64_t>(begin); row < static_cast<int64_t>(end); ++row) {
      sink.counter("load", "%", row * 1000, row == kSpike ? -99 : row % 7);
    }
  };
  const Layer layer{.sources = {{kReadings, emit}}};
  const TimelineIndex index = index_layers({&layer, 1});
  const WantedTrack track{0, 0, 1};
  for (int64_t half_ns = kReadings * 1000; half_ns > 0; half_ns /= 10) {
    const Frame frame{{kSpike * 1000 - half_ns, kSpike * 1000 + half_ns}, 2000};
    const std::string reply = window_json(index, frame, {&track, 1});
    EXPECT_LT(reply.size(), 40'000);
    EXPECT_NE(reply.find(",-99,"), std::string::npos);
  }
}

}  // namespace
}  // namespace npuprof::server
