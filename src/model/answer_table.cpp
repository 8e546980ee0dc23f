#include "model/answer_table.h"

#include <algorithm>
#include <cassert>

#include "base/strings.h"

namespace npuprof::inline model {
namespace {

bool is_time(Unit unit) {
  return unit == Unit::kTime || unit == Unit::kTimeOfWhole || unit == Unit::kTimeChange;
}

}  // namespace

std::optional<double> Value::number() const {
  if (const auto* whole = std::get_if<int64_t>(&data)) return static_cast<double>(*whole);
  const auto* real = std::get_if<double>(&data);
  return real != nullptr && std::isfinite(*real) ? std::optional(*real) : std::nullopt;
}

std::string Value::text(Language language) const {
  if (const auto* phrase = std::get_if<Phrase>(&data)) return phrase->in(language);
  if (const auto* event = std::get_if<NamedSpan>(&data)) return event->name;
  if (const auto* ranks = std::get_if<std::vector<uint32_t>>(&data)) return show_ranks(*ranks);
  const auto* events = std::get_if<std::vector<NamedSpan>>(&data);
  return events == nullptr || events->empty() ? "" : events->front().name;
}

AnswerRow& AnswerTable::add(std::vector<Value> values) {
  assert(values.size() == fields.size());
  return rows.emplace_back(AnswerRow{std::move(values)});
}

const Value& AnswerTable::at(const AnswerRow& row, std::string_view key) const {
  return row.values.at(std::ranges::find(fields, key, &Field::key) - fields.begin());
}

AnswerTable AnswerTable::first(size_t most) const {
  const std::span kept = std::span(rows).first(std::min(rows.size(), most));
  return {fields, {kept.begin(), kept.end()}, origin_ns};
}

AnswerTable AnswerTable::showing(std::initializer_list<std::string_view> keys) const {
  AnswerTable table = *this;
  for (Field& each : table.fields) {
    if (std::ranges::find(keys, each.key) == keys.end()) each.heading = "";
  }
  return table;
}

Table as_table(std::string name, AnswerTable answer) {
  const auto strings = std::make_shared<StringPool>();
  const auto cells = std::make_shared<std::vector<Cell>>();
  Table table{std::move(name), {}, answer.rows.size()};
  for (const Field& each : answer.fields) {
    if (!each.key.empty()) table.columns.push_back({std::string(each.key)});
  }
  const auto cell_of = [&](const Value& value, Unit unit) -> Cell {
    const std::optional<double> number = value.number();
    if (!number) return value.text().empty() ? Cell() : (*strings)[strings->intern(value.text())];
    if (is_time(unit)) return Real{std::round(*number) / 1e3};
    const auto* whole = std::get_if<int64_t>(&value.data);
    return whole != nullptr ? Cell(*whole) : Cell(Real{*number, 6});
  };
  for (const AnswerRow& row : answer.rows) {
    for (size_t column = 0; column < answer.fields.size(); ++column) {
      if (answer.fields[column].key.empty()) continue;
      cells->push_back(cell_of(row.values[column], answer.fields[column].unit));
    }
  }
  table.fill = [strings, cells, width = table.columns.size()](size_t row, RowBuilder out) {
    for (const Cell& cell : std::span(*cells).subspan(row * width, width)) out.add(cell);
  };
  return table;
}

}  // namespace npuprof::inline model
