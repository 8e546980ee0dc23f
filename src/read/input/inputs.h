// The one picture of what a folder holds, from which every command works.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "read/capture/discover.h"
#include "read/input/runs.h"

namespace npuprof::inline read {

// Something that was found, and that no run needs.
struct LeftOut {
  std::filesystem::path path;
  std::string cause;
};

struct Inputs {
  std::vector<Run> runs;  // Never empty.
  std::vector<LeftOut> left_out;
  std::vector<Phrase> unreadable;  // Each names a folder and the cause.
  // All raw data, also where an export stands in for it.
  std::vector<Found> captures;

  size_t recordings() const;
  // The input with that path. Throws an InputError if there is none.
  const Input& at(const std::filesystem::path& path) const;
};

// `path` is a folder, or one exported file. Throws an InputError if there is nothing. With
// Search::kCaptures it finds neither frameworks' folders nor exports.
Inputs find_inputs(const std::filesystem::path& path,
                   Search wanted = Search::kCapturesAndFrameworks);

}  // namespace npuprof::inline read
