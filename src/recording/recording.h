// One capture or framework folder, in memory.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/selection.h"
#include "base/progress.h"
#include "capture/discover.h"
#include "framework/analyser.h"
#include "model/profile.h"

namespace npuprof {

struct LoadOptions {
  std::optional<Selection> selection;  // Iterations apply only to a capture alone.
  // The chosen steps of any other input. Both ends of a range are included.
  std::vector<std::pair<uint32_t, uint32_t>> steps;

  const TimeRange* time() const {
    return selection ? std::get_if<TimeRange>(&*selection) : nullptr;
  }
};

class Recording {
 public:
  // Throws an InputError if nothing can be read, or the selection names what is not there; or
  // NoStepMarks.
  Recording(Found found, const LoadOptions& options, Progress& progress);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  const Found& found() const { return found_; }
  // Null only for a framework folder without a readable capture.
  const Profile* profile() const { return profile_ ? &*profile_ : nullptr; }
  // Null for a capture alone.
  const Analyser* analyser() const { return analyser_.get(); }
  // Of framework data and capture together. Paths are relative to the folder that was found.
  const Health& health() const { return health_; }

 private:
  void load_capture(const LoadOptions& options, Progress& progress);
  void load_framework(const LoadOptions& options, Progress& progress);

  Found found_;
  std::optional<Profile> profile_;
  Health health_;
  std::unique_ptr<Analyser> analyser_;
};

}  // namespace npuprof
