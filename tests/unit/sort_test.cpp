#include "base/sort.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "read/link/key_order.h"
#include "tests/unit/pick.h"

namespace npuprof {
namespace {

struct Item {
  uint64_t key;
  size_t arrival;  // Shows whether equal keys kept their order.
  bool operator==(const Item&) const = default;
};

bool by_key(const Item& a, const Item& b) { return a.key < b.key; }

template <class MakeKey>
Column<Item> make_items(size_t count, MakeKey make_key) {
  Column<Item> items;
  for (size_t index = 0; index < count; ++index) items.push_back({make_key(index), index});
  return items;
}

Column<Item> stably_sorted(Column<Item> items) {
  std::stable_sort(items.begin(), items.end(), by_key);
  return items;
}

bool sorts_like_stable_sort(Column<Item> items) {
  const Column<Item> expected = stably_sorted(items);
  sort_nearly_sorted(items, by_key);
  return items == expected;
}

RC_GTEST_PROP(SortNearlySorted, MatchesStableSortOnAnyOrder, ()) {
  Dice dice;
  const size_t keys = size_t{1} << pick(0, 10);
  RC_ASSERT(sorts_like_stable_sort(
      make_items(pick(0, 500), [&](size_t /*index*/) { return dice.below(keys); })));
}

RC_GTEST_PROP(SortNearlySorted, MatchesStableSortWhenRecordsComeLate, ()) {
  Dice dice;
  const size_t lateness = pick(1, 100);
  const size_t rarity = pick(1, 20);
  const size_t repeats = pick(1, 5);
  RC_ASSERT(sorts_like_stable_sort(make_items(pick(0, 500), [&](size_t index) {
    return (index + lateness - (dice.one_in(rarity) ? dice.below(lateness) : 0)) / repeats;
  })));
}

TEST(SortNearlySorted, SortsALargeColumnThatRunsBackwards) {
  constexpr size_t kCount = 50'000;
  EXPECT_TRUE(sorts_like_stable_sort(
      make_items(kCount, [](size_t index) { return (kCount - index) / 3; })));
}

TEST(SortNearlySorted, MatchesStableSortInPartsOnManyThreads) {
  constexpr size_t kCount = 330'000;
  ThreadPool(5).run([] {
    // Late records straddle the parts' edges, and then all parts overlap.
    EXPECT_TRUE(sorts_like_stable_sort(
        make_items(kCount, [](size_t index) { return (index + (index % 7 == 0 ? 0 : 900)) / 4; })));
    EXPECT_TRUE(
        sorts_like_stable_sort(make_items(kCount, [](size_t index) { return index % 50'000; })));
  });
}

Column<Item> random_tasks(Dice& dice) {
  const auto id = [&] { return static_cast<uint16_t>(dice.below(4) * 0x5555); };
  return make_items(pick(0, 300), [&](size_t /*index*/) {
    const uint16_t stream = id();
    const uint16_t task = id();
    return task_key(stream, task, dice.one_in(2) ? UINT32_MAX : uint32_t{id()} << 8);
  });
}

RC_GTEST_PROP(SortByKey, MatchesStableSort, ()) {
  Dice dice;
  Column<Item> items = random_tasks(dice);
  const Column<Item> expected = stably_sorted(items);
  sort_by_key(items);
  RC_ASSERT(std::ranges::equal(items, expected));
}

RC_GTEST_PROP(KeySearch, MatchesEqualRangeWhereverTheLastSearchEnded, ()) {
  Dice dice;
  const auto key = [&](uint64_t task) { return dice.below(3) << 48 | task; };
  const Column<Item> items = stably_sorted(
      make_items(pick(0, 200), [&](size_t /*index*/) { return key(2 * dice.below(20)); }));
  KeySearch search(items);
  for (int count = 0; count < 30; ++count) {
    const Item wanted{key(dice.below(41)), 0};
    const auto [begin, end] = std::equal_range(items.begin(), items.end(), wanted, by_key);
    const std::span<const Item> found = search.with_key(wanted.key);
    RC_ASSERT(std::equal(begin, end, found.begin(), found.end()));
  }
}

}  // namespace
}  // namespace npuprof
