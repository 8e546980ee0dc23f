// Each search looks for witnesses: events of one source that always come with a record of another,
// as a kernel comes with its counters. If the last witnesses all lack that record, while earlier
// ones have it, the other source ends too soon.
//
// A sound capture has ragged edges too, and these must raise no alarm:
// - A graph that was captured before the recording runs kernels without launches. But the host
//   makes no operator calls for them.
// - Recording may stop while the job runs. The host's modules stop one after another, and the
//   devices last, so a witness counts only if the host went on recording after it.
// - Some records are optional. Then earlier witnesses lack them too.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/say.h"
#include "base/strings.h"
#include "read/link/missing_slices.h"

namespace npuprof::inline read {

// The time that the host's modules may take to stop.
inline constexpr int64_t kStopNs = 1'000'000;
// How far a device's clock may be from the host's.
inline constexpr int64_t kClockErrorNs = 20'000'000;

enum class Witness : uint8_t { kNone, kHasRecord, kLacksRecord };

inline Witness witness(bool has_record) {
  return has_record ? Witness::kHasRecord : Witness::kLacksRecord;
}

// The last witnesses, if they all lack their record.
struct Tail {
  size_t count = 0;
  size_t first = 0, last = 0;
  bool follows_records = false;
};

// It works backwards, so a sound source costs only a few steps.
template <class Classify>
Tail find_tail(size_t begin, size_t end, Classify classify) {
  constexpr size_t kEarlierWitnesses = 256;
  Tail tail;
  size_t earlier = 0, holes = 0;
  for (size_t row = end; row-- > begin && earlier < kEarlierWitnesses;) {
    const Witness found = classify(static_cast<Row>(row));
    if (found == Witness::kNone) continue;
    if (found == Witness::kLacksRecord && earlier == 0) {
      if (tail.count++ == 0) tail.last = row;
      tail.first = row;
      continue;
    }
    if (tail.count == 0) break;
    ++earlier;
    if (found == Witness::kLacksRecord) ++holes;
  }
  tail.follows_records = earlier > 0;
  // Threads and streams are not cut at the same moment, so a few holes may come before a long tail.
  return tail.count > 4 * holes ? tail : Tail{};
}

// What the searches have in common. They add to `missing`, and skip the sources that it has.
class SliceSearch {
 public:
  SliceSearch(const Capture& capture, const LaunchIndex& index, const Profile& profile,
              std::vector<MissingSlice>& missing)
      : capture_(capture),
        index_(index),
        profile_(profile),
        calls_(profile.calls),
        launches_(profile.launches),
        tasks_(profile.tasks),
        missing_(missing) {
    if (calls_.size() > 0) host_end_ns_ = std::max(calls_.start_ns.back(), calls_.end_ns.back());
    if (launches_.size() > 0) host_end_ns_ = std::max(host_end_ns_, launches_.time_ns.back());
    for (const char* name : {"KERNEL_AICORE", "KERNEL_AIVEC", "KERNEL_AICPU", "KERNEL_MIX_AIC",
                             "KERNEL_MIX_AIV", "KERNEL_SIMT"}) {
      if (const auto type = profile.strings.find(name)) kernel_types_.push_back(*type);
    }
  }

 protected:
  // Whether the source is there, and not yet known to be damaged.
  bool is_open_to_doubt(const CaptureFolder& folder, std::string_view stem) const {
    return folder.files.contains(stem) && !profile_.health.is_damaged(folder.name, stem) &&
           !was_found(folder, stem);
  }
  bool was_found(const CaptureFolder& folder, std::string_view stem) const {
    return std::ranges::any_of(missing_, [&](const MissingSlice& each) {
      return each.folder == folder.name && each.stem == stem;
    });
  }
  // Whether the whole source is gone, and no finding says so yet.
  bool is_absent(const CaptureFolder& folder, std::string_view stem) const {
    const std::string path = fmt::format("{}/data/*{}*", folder.name, stem);
    return !folder.files.contains(stem) && !was_found(folder, stem) &&
           std::ranges::count(profile_.health.findings, path, &Finding::path) == 0;
  }
  // `witnesses` counts the last events, and says what they lack.
  void add(const CaptureFolder& folder, std::string_view stem, int64_t since_ns,
           const Phrase& witnesses, bool is_of_graph = false) {
    missing_.push_back(
        {folder.name, stem, say("the capture ends with {}", witnesses), since_ns, is_of_graph});
  }

  std::string_view text(StringId id) const { return profile_.strings.view(id); }
  bool is_kernel(Row launch) const {
    return std::ranges::find(kernel_types_, launches_.type[launch]) != kernel_types_.end();
  }
  // A recording that lasts as long as the device is open ends with a task of this type.
  Row final_launch() const {
    const auto stop = profile_.strings.find("PROFILING_DISABLE");
    for (size_t row = launches_.size(); stop && row-- > 0 && !is_kernel(static_cast<Row>(row));) {
      if (launches_.type[row] == *stop) return static_cast<Row>(row);
    }
    return kNoRow;
  }

  const Capture& capture_;
  const LaunchIndex& index_;
  const Profile& profile_;
  const Calls& calls_;
  const Launches& launches_;
  const Tasks& tasks_;
  std::vector<MissingSlice>& missing_;
  int64_t host_end_ns_ = INT64_MIN;  // The time of the host's last record.
  std::vector<StringId> kernel_types_;
};

void search_host_sources(const SliceSearch& search);
void search_device_sources(const SliceSearch& search, const std::vector<DeviceRecords>& records);

}  // namespace npuprof::inline read
