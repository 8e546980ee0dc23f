#include "model/string_pool.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <string>

#include "base/distinct.h"
#include "tests/unit/pick.h"

namespace npuprof {
namespace {

RC_GTEST_PROP(Distinct, NumbersValuesAsAMapWould, ()) {
  Dice dice;
  const size_t kinds = pick(1, 600);
  Distinct<uint64_t> distinct;
  std::map<uint64_t, size_t> rows;
  for (size_t count = 0; count < 2 * kinds; ++count) {
    const uint64_t value = dice.below(kinds) << 40;
    const Row row = distinct.add(value);
    RC_ASSERT(row == rows.try_emplace(value, rows.size()).first->second);
    RC_ASSERT(distinct[row] == value);
  }
}

RC_GTEST_PROP(StringPool, TextsOutliveThePoolThatTheyWereTakenFrom, (bool shares)) {
  Dice dice;
  const auto text = [&] { return std::string(dice.below(9000), dice.one_in(2) ? 'a' : ','); };
  StringPool kept;
  std::vector<std::string> texts;
  std::vector<StringId> ids;
  {
    StringPool other;
    for (size_t count = pick(0, 50); count > 0; --count) {
      kept.intern(text());
      other.intern(text());
    }
    for (Row row = 0; row < other.size(); ++row) texts.emplace_back(other.view(StringId{row}));
    ids = kept.take_in(other, shares ? StringPool::kShare : StringPool::kCopy);
  }
  for (size_t row = 0; row < texts.size(); ++row) {
    RC_ASSERT(kept.view(ids[row]) == texts[row]);
    RC_ASSERT(kept.intern(texts[row]) == ids[row]);
    RC_ASSERT(kept[ids[row]].is_plain() == !texts[row].starts_with(','));
  }
}

TEST(StringPool, BytesThatAreNoTextAreReplaced) {
  StringPool pool;
  const StringId id = pool.intern("a\xFF");
  EXPECT_EQ(pool.view(id), "a\uFFFD");
  EXPECT_EQ(pool.intern("a\xFE"), id);
}

}  // namespace
}  // namespace npuprof
