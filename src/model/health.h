#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/phrase.h"

namespace npuprof::inline model {

struct Finding {
  bool is_loss = true;  // Otherwise only worth knowing.
  std::string path;     // Relative to the capture.
  Phrase cause;
  Phrase effect;
};

// One kind of raw file in one folder.
struct SourceSummary {
  std::string folder;
  std::string stem;
  std::string_view holds;  // A message for `say`. It is empty for a source that has no decoder.
  uint64_t slices = 0;
  uint64_t bytes = 0;
  uint64_t records = 0;
  bool is_damaged = false;
};

struct Health {
  std::vector<SourceSummary> sources;
  std::vector<Finding> findings;

  void add_loss(std::string path, Phrase cause, Phrase effect) {
    findings.push_back({true, std::move(path), std::move(cause), std::move(effect)});
  }
  void add_note(std::string path, Phrase cause, Phrase effect) {
    findings.push_back({false, std::move(path), std::move(cause), std::move(effect)});
  }
  void add(const Health& other) {
    sources.insert(sources.end(), other.sources.begin(), other.sources.end());
    findings.insert(findings.end(), other.findings.begin(), other.findings.end());
  }
  bool has_loss() const {
    return std::any_of(findings.begin(), findings.end(),
                       [](const Finding& finding) { return finding.is_loss; });
  }
  const SourceSummary* find(std::string_view folder, std::string_view stem) const {
    const auto found = std::find_if(sources.begin(), sources.end(), [&](const auto& source) {
      return source.folder == folder && source.stem == stem;
    });
    return found == sources.end() ? nullptr : &*found;
  }
  bool is_damaged(std::string_view folder, std::string_view stem) const {
    const SourceSummary* source = find(folder, stem);
    return source != nullptr && source->is_damaged;
  }
};

}  // namespace npuprof::inline model
