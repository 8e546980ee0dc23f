// An answer is a small table that owns its values. The terminal, pages, JSON, SQL, Python and
// workbooks all show this one table, each in its own form.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/intervals.h"
#include "base/phrase.h"
#include "model/table.h"

namespace npuprof::inline model {

enum class Unit : uint8_t {
  kText,
  kWord,  // One of a few fixed words. Programs get it in English, whatever the language.
  kCount,
  kNumber,
  kFlag,
  kTime,         // In nanoseconds. Programs get microseconds.
  kTimeOfWhole,  // Likewise, and people also see its share of the row's `whole_ns`.
  kTimeChange,
  kMoment,  // Nanoseconds since 1970. People see how long after the table's origin it is.
  kShare,   // From 0 to 1.
  kPercentChange,
  kBytes,
};

// A field without a key is only for people, and one without a heading only for programs.
struct Field {
  std::string_view key, heading;
  Unit unit;
};
constexpr Field field(std::string_view key, std::string_view heading, Unit unit = Unit::kText) {
  return {key, heading, unit};
}
constexpr Field for_programs(std::string_view key, Unit unit = Unit::kText) {
  return {key, "", unit};
}

struct NamedSpan {
  std::string name;
  Interval span;
};

struct Value {
  // NOLINTBEGIN(google-explicit-constructor): a row reads as a plain list of values.
  Value() = default;
  Value(std::integral auto number) : data(static_cast<int64_t>(number)) {}
  Value(double number) : data(number) {}
  Value(Phrase text) {
    if (!text.empty()) data = std::move(text);
  }
  Value(std::string text) : Value(Phrase(std::move(text))) {}
  Value(std::string_view text) : Value(Phrase(text)) {}
  Value(NamedSpan event) : data(std::move(event)) {}
  Value(std::vector<NamedSpan> events) : data(std::move(events)) {}
  Value(std::vector<uint32_t> ranks) : data(std::move(ranks)) {}
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_missing() const { return std::holds_alternative<std::monostate>(data); }
  std::optional<double> number() const;
  // Events give their names, and ranks their ranges. A number gives nothing.
  std::string text(Language language = Language::kEnglish) const;

  std::variant<std::monostate, int64_t, double, Phrase, NamedSpan, std::vector<NamedSpan>,
               std::vector<uint32_t>>
      data;
};

// Where on a timeline something is.
struct Spot {
  uint32_t rank;
  Interval span;
  std::optional<uint32_t> peer = {};  // Another rank that belongs beside it.
};

struct AnswerRow {
  std::vector<Value> values;
  std::optional<Spot> spot = {};
  std::vector<double> bar = {};  // The parts of a bar, each from 0 to 1.
  Phrase detail = {};            // A line below the row.
  double whole_ns = 0;
  bool is_bad = false;  // The row stands out on a page.
};

struct AnswerTable {
  std::vector<Field> fields;
  std::vector<AnswerRow> rows = {};
  int64_t origin_ns = 0;

  AnswerRow& add(std::vector<Value> values);
  // The table must have a field with that key.
  const Value& at(const AnswerRow& row, std::string_view key) const;
  AnswerTable first(size_t most) const;
  // Keeps these fields for people, and hides the others.
  AnswerTable showing(std::initializer_list<std::string_view> keys) const;
};

// The fields that have keys, as SQL and Python see them.
Table as_table(std::string name, AnswerTable answer);

}  // namespace npuprof::inline model
