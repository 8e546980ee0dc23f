// The vendor's tables of any input, for SQL, for Python and for `export`.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "export/named_tables.h"
#include "read/input/open_input.h"

namespace npuprof::inline exporting {

// It must not outlive the input, nor the tables this object. Making one may throw an InputError.
class InputTables {
 public:
  explicit InputTables(OpenInput& input) : input_(input) {}

  // For raw data, all that can be exported. For an export, its CSV files, and the main ones that
  // its database or timeline can give where they are absent. In a part of an export, a file whose
  // rows have no times is left out.
  std::vector<NamedTable> summaries();
  // The tables of an export's databases, unless only a part of it is wanted.
  std::vector<NamedTable> database_tables() const;

 private:
  std::span<const Trace> traces();
  void add_files(std::vector<NamedTable>& tables);
  void add_derived(std::vector<NamedTable>& tables);

  OpenInput& input_;
  std::optional<std::vector<Trace>> traces_;
};

}  // namespace npuprof::inline exporting
