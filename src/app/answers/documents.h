// Each answer as a document, which people read in some form, and as JSON.
#pragma once

#include <span>
#include <string>

#include "analyse/answers/diff.h"
#include "analyse/answers/report.h"
#include "analyse/answers/what_if.h"
#include "analyse/cluster/cluster.h"
#include "write/page/document.h"

namespace npuprof::inline app {

// It rises when a member of any answer's JSON is removed or changes its meaning.
inline constexpr int kSchemaVersion = 1;

// What is common to all answers.
struct Context {
  std::vector<Phrase> damage = {};  // Each names a file, its fault and what that cost.
  Language language = Language::kEnglish;
  bool is_in_viewer = false;  // Then no sentence names a flag or another command's options.
};

// A screen has the details of one rank, and a page those of all that have any.
Document report_document(std::span<const RankReport> ranks, Room room, const Context& context);
std::string report_json(std::span<const RankReport> ranks, const Context& context);

// There is a diff for each pair of runs, and for each phase that both sides have.
struct Comparison {
  std::vector<Diff> diffs;
  std::vector<Diff> prefills = {};
  std::optional<Gate> gate = {};
};
Document diff_document(const Comparison& comparison, Room room, const Context& context);
std::string diff_json(const Comparison& comparison, const Context& context);

Document what_if_document(std::span<const WhatIf> ranks, Room room, const Context& context);
std::string what_if_json(std::span<const WhatIf> ranks, const Context& context);

inline constexpr size_t kMaxFaults = 100;  // On a page, and in JSON.

Document cluster_document(const ClusterAnalysis& cluster, Room room, const Context& context);
std::string cluster_json(const ClusterAnalysis& cluster, const Context& context);

}  // namespace npuprof::inline app
