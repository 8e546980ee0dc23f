// What tells one recording from another. It comes from metadata alone, so it is quick to get.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/graphs.h"
#include "model/job_settings.h"
#include "read/capture/discover.h"

namespace npuprof::inline read {

// What is not known is empty.
struct Identity {
  std::optional<uint32_t> rank;  // As the job states it. A device's number is no such rank.
  uint32_t world_size = 0;
  std::vector<uint32_t> devices;
  std::string chip, host_name, host_uid;
  std::optional<Interval> session;  // From the start of recording to its end.

  RecordedOptions options;
  std::vector<Group> groups;

  // Where the above are unknown, an export's first event gives these hints.
  std::optional<uint32_t> some_device;
  std::optional<int64_t> some_time_ns;

  // The number that --ranks goes by, if it can be told without reading the data.
  std::optional<uint32_t> rank_or_device() const {
    return rank || devices.size() != 1 ? rank : devices.front();
  }
};

// Throws an InputError if the capture's metadata is damaged, and no framework states the rank.
Identity identify(const Found& found);

// Adds what profiler_info.json and profiler_metadata.json in the folder say. Damaged ones add
// nothing; reading the recording reports them.
void add_framework_identity(const std::filesystem::path& folder, Identity& identity);

}  // namespace npuprof::inline read
