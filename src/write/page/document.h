// An answer as people read it, before it becomes text for a terminal, Markdown, HTML or a workbook.
// All strings are plain text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/answer_table.h"

namespace npuprof::inline write {

// A stack for each label, with a part for each series.
struct StackChart {
  std::vector<Phrase> series;
  std::vector<std::string> labels;
  std::vector<std::vector<double>> stacks_ns;
  std::vector<std::optional<Spot>> spots;
};

struct LineChart {
  std::vector<Phrase> series;
  std::vector<std::vector<std::pair<double, double>>> points;  // Nanoseconds and bytes.
};

// A cell has colour only as far as it is worse than usual.
struct HeatMap {
  struct Cell {
    std::optional<double> value;  // Absent where too little happened to measure it.
    double worse_by = 0;          // As a share of the usual value.
    std::optional<Spot> spot = {};
  };
  Phrase caption;
  std::vector<std::string> rows, columns;
  std::vector<std::vector<std::optional<Cell>>> cells;
};

struct Roofline {
  struct Point {
    std::string label;
    double flop_per_byte, teraflops, total_ns;
    Spot spot;
  };
  double peak_teraflops, peak_gigabytes_per_s;  // Each is 0 if unknown.
  std::vector<Point> points;
};

// Labelled blocks in lanes, on one axis of time. Flame graphs and pipeline charts are such.
struct BlockChart {
  struct Block {
    double start_ns, end_ns;
    size_t lane, series;
    std::string label = {};
    std::optional<Spot> spot = {};
  };
  std::vector<Phrase> series, lanes;
  std::vector<Block> blocks;
};

struct Section {
  Phrase title;
  std::vector<Phrase> lines = {};
  AnswerTable table = {};
  // Only HTML shows it.
  std::variant<std::monostate, StackChart, LineChart, HeatMap, Roofline, BlockChart> chart = {};
  // On a page, neighbouring sections with the same fold are hidden behind it until it is opened.
  Phrase fold = {};
  // What the parts of the table's bars are. A part that no bar has gets no entry in the legend.
  std::vector<Phrase> bar_parts = {};
  bool folds_table = false;  // The chart says enough, so a page hides the table likewise.
};

struct Document {
  Phrase title;
  Phrase verdict = {};
  bool is_alarming = false;
  std::vector<Phrase> damage = {}, caveats = {};  // They stand right below the verdict.
  std::vector<Section> sections = {};
  // These are for a page that stands alone.
  std::optional<int64_t> recorded_ns = {};
  std::vector<std::pair<Phrase, Phrase>> terms = {};
};

// How much an answer may say.
enum class Room : uint8_t { kScreen, kPage };

std::string as_text(const Document& document, Language language);
// `tool` is the program's name and version.
std::string as_markdown(const Document& document, Language language, std::string_view tool);
// A sheet for each table, with numbers as numbers and all else as text.
std::string as_workbook(const Document& document, Language language, std::string_view tool);

// The verdict, and a <section> for each section. A row or a shape with a spot has the attributes
// data-rank, data-start-ns and data-end-ns, and maybe data-peer.
std::string as_html_sections(const Document& document, Language language);
// The CSS for those inside an element of the class "answer". It suits light and dark pages.
std::string_view answer_style();
// A whole page, which loads nothing and has no script.
std::string as_html_page(const Document& document, Language language, std::string_view tool);

}  // namespace npuprof::inline write
