// What the answers' documents and JSON have in common.
#pragma once

#include <algorithm>
#include <span>

#include "analyse/answers/model_tables.h"
#include "app/answers/documents.h"
#include "base/amounts.h"
#include "export/cluster/gathered.h"
#include "write/page/cells.h"

namespace npuprof::inline app {

template <class Item>
std::span<const Item> first_of(const std::vector<Item>& items, size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

// Adds the finding to the damage if it is a loss.
void note_damage(const std::string& whole_path, const Finding& finding, Context& context);
void note_damage(const Gathered& gathered, Context& context);
// A document with the damage, of which a screen shows only the first few lines.
Document new_document(Phrase title, Room room, const Context& context);
// The members that every answer's JSON starts with.
JsonMembers common_members(const Phrase& verdict, std::span<const Phrase> caveats,
                           const Context& context);
JsonMembers with_split(JsonMembers members, const TimeSplit& split);

std::vector<Phrase> split_series();
// The parts of a collective's time.
std::vector<Phrase> wait_series();
// The meaning of the words that the time split and the findings use.
std::vector<std::pair<Phrase, Phrase>> common_terms();

}  // namespace npuprof::inline app
