// An answer table's values, as people and as programs read them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "write/json_text.h"
#include "write/page/document.h"

namespace npuprof::inline write {

inline bool holds_numbers(const Field& field) {
  return field.unit != Unit::kText && field.unit != Unit::kWord && field.unit != Unit::kFlag;
}

// The fields that have a heading, and a value in some row.
std::vector<size_t> shown_columns(const AnswerTable& table);
std::string show_cell(const AnswerTable& table, const AnswerRow& row, size_t column,
                      Language language);

// Such as "Recorded 2025-01-09 09:15 UTC. Made by npuprof 0.1.0."
Phrase describe_origin(const Document& document, std::string_view tool);

// A name from a capture, cut so that a document stays small. An empty one is null.
std::string json_name(std::string_view name);
JsonMembers with_span(JsonMembers members, Interval span);
JsonMembers row_members(const AnswerTable& table, const AnswerRow& row, Language language);
// A list with an object for each row.
std::string table_json(const AnswerTable& table, Language language);
std::string phrases_json(std::span<const Phrase> phrases, Language language);

}  // namespace npuprof::inline write
