#include "write/page/cells.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "base/amounts.h"
#include "base/say.h"

namespace npuprof::inline write {
namespace {

// Times before this count from a machine's start, and are no date.
constexpr int64_t kEarliestDateNs = int64_t{1'400'000'000} * 1'000'000'000;

std::string show_number(double value) {
  const double size = std::abs(value);
  return size >= 100 || value == std::round(value) ? fmt::format("{:.0f}", value)
         : size >= 1                               ? fmt::format("{:.3g}", value)
                                                   : fmt::format("{:.2g}", value);
}

std::string event_json(const NamedSpan& event) {
  return json_object(
      with_span(event.name.empty() ? JsonMembers() : JsonMembers{{"name", json_name(event.name)}},
                event.span));
}

std::string value_json(const Value& value, Unit unit, Language language) {
  if (const auto* event = std::get_if<NamedSpan>(&value.data)) return event_json(*event);
  if (const auto* events = std::get_if<std::vector<NamedSpan>>(&value.data))
    return json_list(*events, event_json);
  if (const auto* ranks = std::get_if<std::vector<uint32_t>>(&value.data))
    return fmt::format("[{}]", fmt::join(*ranks, ", "));
  const std::optional<double> number = value.number();
  if (!number) return json_name(value.text(unit == Unit::kWord ? Language::kEnglish : language));
  if (unit == Unit::kFlag) return *number != 0 ? "true" : "false";
  if (unit == Unit::kTime || unit == Unit::kTimeOfWhole || unit == Unit::kTimeChange)
    return json_microseconds(*number);
  if (const auto* whole = std::get_if<int64_t>(&value.data)) return json_integer(*whole);
  return unit == Unit::kBytes ? fmt::format("{:.0f}", *number) : json_real(number);
}

}  // namespace

std::vector<size_t> shown_columns(const AnswerTable& table) {
  std::vector<size_t> columns;
  for (size_t column = 0; column < table.fields.size(); ++column) {
    const auto has_value = [&](const AnswerRow& row) {
      return !row.values[column].is_missing() &&
             (table.fields[column].unit != Unit::kFlag || row.values[column].number() != 0);
    };
    if (!table.fields[column].heading.empty() && std::ranges::any_of(table.rows, has_value))
      columns.push_back(column);
  }
  return columns;
}

std::string show_cell(const AnswerTable& table, const AnswerRow& row, size_t column,
                      Language language) {
  const Value& value = row.values[column];
  if (!value.number()) return fmt::format("{:.300}", value.text(language));
  const double number = *value.number();
  switch (table.fields[column].unit) {
    case Unit::kFlag:
      return number != 0 ? say("yes").in(language) : "";
    case Unit::kTime:
      return show_time(std::round(number));
    case Unit::kTimeOfWhole:
      return fmt::format("{} {:>7}", show_time(std::round(number)),
                         '(' + show_share(share_of(number, row.whole_ns)) + ')');
    case Unit::kTimeChange:
      return (number >= 0.5 ? "+" : "") + show_time(std::round(number));
    case Unit::kMoment:
      return fmt::format(
          "{:.3f} ms", static_cast<double>(std::get<int64_t>(value.data) - table.origin_ns) / 1e6);
    case Unit::kShare:
      return show_share(number);
    case Unit::kPercentChange:
      return fmt::format("{:+.1f}%", number);
    case Unit::kBytes:
      return show_bytes(number);
    default:
      return show_number(number);
  }
}

Phrase describe_origin(const Document& document, std::string_view tool) {
  Phrase text;
  if (document.recorded_ns > kEarliestDateNs)
    text = say("Recorded {} UTC.", fmt::format("{:%Y-%m-%d %H:%M}",
                                               fmt::gmtime(*document.recorded_ns / 1'000'000'000)));
  add_sentence(say("Made by {}.", tool), text);
  return text;
}

std::string json_name(std::string_view name) {
  return name.empty() ? "null" : json_string(fmt::format("{:.400}", name));
}

JsonMembers with_span(JsonMembers members, Interval span) {
  members.insert(members.end(), {{"start_ns", json_integer(span.start_ns)},
                                 {"duration_us", json_microseconds(span.end_ns - span.start_ns)}});
  return members;
}

JsonMembers row_members(const AnswerTable& table, const AnswerRow& row, Language language) {
  JsonMembers members;
  for (size_t column = 0; column < table.fields.size(); ++column) {
    const Field& each = table.fields[column];
    if (!each.key.empty())
      members.emplace_back(each.key, value_json(row.values[column], each.unit, language));
  }
  return members;
}

std::string table_json(const AnswerTable& table, Language language) {
  return json_list(table.rows, [&](const AnswerRow& row) {
    return json_object(row_members(table, row, language));
  });
}

std::string phrases_json(std::span<const Phrase> phrases, Language language) {
  return json_list(phrases, [&](const Phrase& phrase) { return json_string(phrase.in(language)); });
}

}  // namespace npuprof::inline write
