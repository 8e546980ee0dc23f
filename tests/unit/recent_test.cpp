#include "base/recent.h"

#include <gtest/gtest.h>

namespace npuprof {
namespace {

TEST(Recent, LooksUpOnlyWhatItDoesNotHold) {
  Recent<int, int> recent;
  int look_ups = 0;
  // All keys fall into one slot.
  const auto doubled = [&](int key) {
    return recent.get(key, 0, [&] {
      ++look_ups;
      return 2 * key;
    });
  };
  for (const int key : {0, 0, 7, 7, 7, 0}) EXPECT_EQ(doubled(key), 2 * key);
  EXPECT_EQ(look_ups, 3);
  recent.clear();
  EXPECT_EQ(doubled(0), 0);
  EXPECT_EQ(look_ups, 4);
}

}  // namespace
}  // namespace npuprof
