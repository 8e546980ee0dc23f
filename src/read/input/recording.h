// One capture or framework folder, in memory.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/progress.h"
#include "model/profile.h"
#include "model/selection.h"
#include "model/trace/interpret.h"
#include "read/capture/discover.h"
#include "read/mindspore/recorded.h"
#include "read/torch/recorded.h"

namespace npuprof::inline read {

struct LoadOptions {
  std::optional<Selection> selection;  // Iterations apply only to a capture alone.
  // The chosen steps of any other input. Both ends of a range are included.
  std::vector<std::pair<uint32_t, uint32_t>> steps;
  Interpretation interpretation = {};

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
  bool has_framework() const { return found_.framework.has_value(); }
  // Each is null unless the folder is that framework's.
  const torch::Recorded* of_torch() const { return of_torch_.get(); }
  const mindspore::Recorded* of_mindspore() const { return of_mindspore_.get(); }
  // Of framework data and capture together. Paths are relative to the folder that was found.
  const Health& health() const { return health_; }

 private:
  void load_capture(const LoadOptions& options, Progress& progress);
  void load_capture_of_framework(const LoadOptions& options, Progress& progress);
  void load_framework(const LoadOptions& options, Progress& progress);

  Found found_;
  std::optional<Profile> profile_;
  Health health_;
  std::unique_ptr<const torch::Recorded> of_torch_;
  std::unique_ptr<const mindspore::Recorded> of_mindspore_;
};

}  // namespace npuprof::inline read
