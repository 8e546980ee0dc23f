// A rank's analysis as bytes, of which any part can be read back alone and without a lookup table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "export/cluster/spill.h"
#include "model/rank_analysis.h"

namespace npuprof::inline exporting {

// A StringPool that can only be read.
struct StringList {
  std::string bytes;
  std::vector<size_t> starts;  // The last entry is the end of the last string.

  std::string_view view(StringId id) const {
    const auto at = static_cast<size_t>(id);
    return {bytes.data() + starts[at], starts[at + 1] - starts[at]};
  }
  Text operator[](StringId id) const {
    return {view(id).data(), static_cast<uint32_t>(view(id).size()), false};
  }
};

using StoredAnalysis = AnalysisWith<StringList>;

// Chooses which of the large parts to read. The small parts are always read.
struct AnalysisParts {
  bool collectives = false, media = false, links = false;
};

std::string store_analysis(const RankAnalysis& analysis);
StoredAnalysis load_analysis(const Spill& spill, Spill::Ticket ticket, AnalysisParts parts);

}  // namespace npuprof::inline exporting
