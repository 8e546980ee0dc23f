// Sorts recordings into runs. A run is the recordings that were made together; a folder may hold
// several, such as repeats, the roles of an RL job, or a sweep.
//
// Only metadata is used. Going up from the deepest folders, groups of recordings join unless they
// contradict each other: by having the same rank, another world size or chip, or another time. So
// a job may be spread over a folder for each host, and two jobs in two folders stay apart. In one
// folder, recordings that overlap in time may repeat a rank on other devices. Those are several
// instances of a server, and make one run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "read/input/input.h"

namespace npuprof::inline read {

struct Run {
  // The path of its folder under the one that was searched. Repeats in one folder get "#1", "#2"
  // and so on in their names, from the earliest, and have the same role.
  std::string name, role;
  std::vector<Input> inputs;  // By rank, as far as the metadata tells.
  std::optional<Interval> span;
  uint32_t world_size = 0;    // By the metadata; 0 if none says.
  bool states_ranks = false;  // Otherwise the numbers of devices stand in for them.
  size_t instances = 1;

  bool has_devices() const;
};

// By role, and then by time.
std::vector<Run> group_into_runs(std::vector<Input> inputs, const std::filesystem::path& root);

// Among those that have devices, if any has.
const Run& latest_run(std::span<const Run* const> runs);

// The ranks below `world_size`, or below the highest that is present, which are not present.
std::vector<uint32_t> absent_ranks(std::vector<uint32_t> present, uint32_t world_size,
                                   bool are_stated);
std::vector<uint32_t> absent_ranks(const Run& run);

}  // namespace npuprof::inline read
