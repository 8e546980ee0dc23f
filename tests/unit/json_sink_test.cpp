#include "write/json_sink.h"

#include <gtest/gtest.h>

#include "tests/unit/pick.h"

namespace npuprof {
namespace {

constexpr std::array<Text, 4> kTexts = {"", "Add", "a \"quoted\"\\name\n",
                                        "aclnnFlashAttentionScore_FlashAttentionScore_注意力"};

Text random_text(Dice& dice) { return kTexts[dice.below(kTexts.size())]; }

Cell random_cell(Dice& dice) {
  if (dice.one_in(3)) return random_text(dice);
  if (dice.one_in(3)) return Real{static_cast<double>(dice.integer()) / 1024};
  return dice.integer();
}

// All that a row shares with others follows from its kind.
void emit_slice(Row row, uint64_t kinds, bool says_alike, EventSink& sink) {
  Dice own(row);
  const uint64_t kind = own.below(kinds);
  Dice shared(kind);
  std::vector<Argument> arguments(shared.below(Stencil::kMaxPieces + 4));
  const size_t shared_arguments = shared.below(arguments.size() + 1);
  for (size_t index = 0; index < arguments.size(); ++index) {
    arguments[index] = {random_text(shared), random_cell(index < shared_arguments ? shared : own)};
  }
  const std::array<uint64_t, 1> outgoing = {1 + own.below(UINT64_MAX)};
  const Slice slice{static_cast<uint32_t>(shared.bits()),
                    random_text(shared),
                    own.integer(),
                    own.integer(),
                    arguments,
                    {std::span(outgoing).first(own.below(2)), own.below(3)},
                    random_text(shared)};
  if (says_alike) {
    sink.alike_slice(slice, {{kind % 64, kind / 64}, shared_arguments});
  } else {
    sink.slice(slice);
  }
}

std::string json_of(const Layer& layer, size_t rows, uint64_t kinds, bool says_alike) {
  const EventSource source =
      source_of(rows, [&](Row row, EventSink& sink) { emit_slice(row, kinds, says_alike, sink); });
  Stencils stencils;
  Buffer buffer;
  print_json_events(layer, source, 0, rows / 2, stencils, buffer);
  print_json_events(layer, source, rows / 2, rows, stencils, buffer);
  return std::string(buffer.view());
}

TEST(JsonSink, AlikeSlicesReadAsIfEachWereSpelledAlone) {
  // The last is more kinds than there is room to remember.
  for (const uint64_t kinds : {1U, 50U, 6000U}) {
    const size_t rows = 200 + 2 * kinds;
    EXPECT_TRUE(json_of({}, rows, kinds, true) == json_of({}, rows, kinds, false)) << kinds;
  }
}

TEST(JsonSink, AlikeSlicesKeepTheirLayersSpelling) {
  for (bool Layer::*spelling :
       {&Layer::quotes_durations, &Layer::quotes_tracks, &Layer::quotes_times}) {
    Layer layer;
    layer.*spelling = !(layer.*spelling);
    EXPECT_EQ(json_of(layer, 20, 5, true), json_of(layer, 20, 5, false));
    EXPECT_NE(json_of(layer, 20, 5, true), json_of({}, 20, 5, true));
  }
}

}  // namespace
}  // namespace npuprof
