#include "app/cli/missing_kernels.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "read/input/recording.h"

namespace npuprof::inline app {
namespace {

// This spares a second reading of the capture, in the usual case.
bool has_exported_kernels(const std::filesystem::path& capture) {
  std::error_code ignored;
  for (const auto& file :
       std::filesystem::directory_iterator(capture / "mindstudio_profiler_output", ignored)) {
    if (file.path().filename().native().starts_with("op_summary")) return true;
  }
  return false;
}

bool has_device_folder(const std::filesystem::path& capture) {
  const std::vector<std::string> folders = list_capture_folders(capture);
  return std::any_of(folders.begin(), folders.end(),
                     [](const std::string& name) { return device_number(name).has_value(); });
}

std::string why_no_kernel(const Profile& profile) {
  const size_t tasks = profile.tasks.size();
  const size_t launches = profile.launches.size();
  if (tasks == 0 && launches == 0) {
    return "the job launched nothing on it during the recording; check --delay, --duration and the "
           "device's number, and whether the job starts a profiler of its own";
  }
  if (tasks == 0) {
    return fmt::format(
        "the runtime launched {} tasks, but the driver reported none; another profiler may hold "
        "the device, or the job was killed before the driver handed them over",
        launches);
  }
  return fmt::format(
      "its {} tasks are copies, events and the like, or belong to a graph that was captured before "
      "the recording began",
      tasks);
}

}  // namespace

std::vector<std::string> explain_missing_kernels(
    const std::vector<std::filesystem::path>& folders) {
  std::vector<Found> captures;
  for (const std::filesystem::path& folder : folders) {
    try {
      for (const Found& capture : find_captures(folder, Search::kCaptures).folders) {
        if (has_exported_kernels(capture.path)) return {};
        if (has_device_folder(capture.path)) captures.push_back(capture);
      }
    } catch (const InputError&) {
      // A framework's folder has no capture if only the CPU was recorded.
    }
  }
  std::vector<std::string> lines;
  for (const Found& capture : captures) {
    try {
      Progress progress;
      const Recording recording(capture, {}, progress);
      const Profile& profile = *recording.profile();
      for (Row task = 0; task < profile.tasks.size(); ++task) {
        if (profile.operator_of(task) != nullptr) return {};
      }
      if (profile.level == "off") continue;
      lines.push_back(fmt::format("{}: has a device but no kernel: {}", capture.path.native(),
                                  why_no_kernel(profile)));
    } catch (const InputError& error) {
      lines.push_back(fmt::format("{}: has a device but no kernel that can be read: {}",
                                  capture.path.native(), error.what()));
    }
  }
  return lines;
}

}  // namespace npuprof::inline app
