#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "read/import/csv_row.h"
#include "read/import/text_chunks.h"
#include "tests/support/event_texts.h"

namespace npuprof {
namespace {

using Fields = std::vector<std::string>;

EventTexts events_in(std::string_view text) { return read_event_texts(text, SIZE_MAX, false); }

std::vector<Fields> rows_in(std::string_view text, char separator = ',') {
  PaddedText padded;
  padded.append(text);
  std::string_view rest = padded.view();
  std::vector<Fields> rows;
  for (CsvRow row(separator); row.take_from(rest, true);) {
    Fields& fields = rows.emplace_back();
    for (size_t column = 0; column < row.size(); ++column) fields.emplace_back(row[column]);
  }
  return rows;
}

TEST(TraceEvents, EscapesAndOddNumbersAreRead) {
  EXPECT_EQ(events_in(R"([{"name": "\u6838\ud83d\ude00\ud83d\n\"", "ts": -1.5e3, "dur": NaN,
                           "args": {"list": [{"a": 1}], "none": null, "b": "",},},)"),
            EventTexts{"|核😀\uFFFD\n\"|-1.5e3|NaN|b="});
}

TEST(TraceEvents, ADamagedEventCostsOnlyItself) {
  EXPECT_EQ(events_in(R"([{"name": "a"}, {"name": "b"c"}, {"x": 1}, {"name": "d", "ph": "X"}])"),
            (EventTexts{"|a||", "X|d||",
                        "is not valid JSON in 1 event, first at byte 28 (a comma or a closing "
                        "brace is missing)"}));
}

TEST(TraceEvents, ZeroBytesDoNotCostTheEventBeforeThem) {
  const std::string text = R"([{"name": "a"}, {"name": "b"})" + std::string(100, '\0');
  for (const size_t read_bytes : {7, 40, 1000}) {
    const EventTexts texts = read_event_texts(text, read_bytes, true);
    ASSERT_EQ(texts.size(), 3);
    EXPECT_EQ(texts[1], "|b||");
    EXPECT_TRUE(texts[2].starts_with("is not valid JSON from byte 29 on")) << texts[2];
    EXPECT_EQ(texts, events_in(text));
  }
}

RC_GTEST_PROP(TraceEvents, ChunksGiveWhatOnePassGives, ()) {
  // Some pieces look like a border between events, and some are damaged.
  const auto piece = rc::gen::element<std::string>(
      R"({"name": "a", "ts": 12.5})", R"({"name": "}, {", "ph": "X"})",
      R"({"args": {"x": [{"a": 1}, {"b": 2}], "y": "\u00e9"}})", R"({"name": "b"c"})",
      R"({"ts": 1.})", "17", std::string("{}\0", 3));
  const auto pieces = *rc::gen::container<std::vector<std::string>>(piece);
  const bool is_bare = *rc::gen::arbitrary<bool>();
  std::string text = fmt::format("[{}]", fmt::join(pieces, ",\n "));
  if (!is_bare)
    text = R"({"cards": [{"id": 0}, {"id": 1}], "traceEvents": )" + text +
           R"(, "baseTimeNanoseconds": 5})";
  text.resize(text.size() - std::min(text.size(), *rc::gen::element<size_t>(0, 0, 1, 9, 40)));
  RC_ASSERT(read_event_texts(text, *rc::gen::inRange<size_t>(1, 200), true) == events_in(text));
}

TEST(CsvRow, QuotesAreReadAsSpreadsheetsDo) {
  EXPECT_EQ(rows_in("a, \"b,\"\"c\"\"\n\" ,5\" disk\r\n,,\r\n\"x\"y\",N/A,"),
            (std::vector<Fields>{{"a", "b,\"c\"", "5\" disk"}, {"x\"y", "N/A", ""}}));
  EXPECT_EQ(rows_in("\ta\t\tb", '\t'), (std::vector<Fields>{{"", "a", "", "b"}}));
}

}  // namespace
}  // namespace npuprof
