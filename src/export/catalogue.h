// All that can be exported. One entry feeds every writer, `--only` and `npuprof tables`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/layer.h"
#include "model/profile.h"
#include "model/table.h"
#include "write/output_file.h"

namespace npuprof::inline exporting {

// A JSON file of a shape of its own.
struct DocumentForm {
  std::string_view stem = {};
  bool (*has_content)(const Profile&) = nullptr;
  void (*write)(const Profile&, OutputFile&) = nullptr;
};

struct CatalogueEntry {
  std::string_view key;
  std::string_view description;
  // The forms that it has; the others are null.
  Table (*summary)(const Profile&) = nullptr;
  std::vector<Layer> (*layers)(const Profile&, const TimelineDialect&) = nullptr;
  Table (*database_table)(const Profile&) = nullptr;
  // If set, its layers also go into a JSON timeline of their own with this name.
  std::string_view own_timeline_stem = {};
  DocumentForm document = {};
  // Its layers need no cutting to the time of chosen iterations.
  bool follows_chosen_iterations = false;
  // In place of `summary` for files, where the vendor spells values as if they had another type.
  Table (*summary_file)(const Profile&) = nullptr;
  bool is_on_request = false;  // It repeats what other keys have, so only `--only` exports it.
  bool is_asked_for = false;   // Set by select_entries.

  // A summary that the user names stands in for the layers that its key lacks.
  bool has_perfetto() const { return layers != nullptr || (is_asked_for && summary != nullptr); }
};

std::span<const CatalogueEntry> catalogue();

// A key that stands for all timeline layers.
inline constexpr std::string_view kWholeTimelineKey = "msprof";

// Letter case and space around a key do not matter. Throws a UsageError for an unknown key.
std::vector<CatalogueEntry> select_entries(const std::vector<std::string>& keys);

}  // namespace npuprof::inline exporting
