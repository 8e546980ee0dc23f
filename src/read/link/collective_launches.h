// What the host said about collectives. A node call stands for the collective, and each call at the
// communication level inside it for one task, with records that describe it or its subtasks.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "model/profile.h"
#include "read/decode/host_data.h"
#include "read/link/call_tree.h"
#include "read/link/names.h"

namespace npuprof::inline read {

struct LaunchedTransfer {
  Row kind = kNoRow;
  Row collective = kNoRow;  // Into Communication::launches.
  bool is_on_main_stream = false;
};

TransferKind describe_transfer(const TransferInfo& info, Names& names);
void describe_collective(CollectiveInfo info, Names& names, CollectiveLaunch& launch);

class CollectiveDescriber {
 public:
  struct Part {
    uint32_t context;
    LaunchedTransfer transfer;
  };

  // The profile's call kinds and health must be filled.
  CollectiveDescriber(const HostData& host, Names& names, Profile& profile);

  // For a task launched inside both kinds of call: its subtasks in order, or else itself.
  std::span<const Part> parts_of(const CallPath& path, uint32_t model);

 private:
  struct Thread {
    Row node = kNoRow, collective = kNoRow, communication = kNoRow;
    std::vector<Part> parts;
  };

  Row add_collective(const CallPath& path, uint32_t model);
  void find_parts(Row call, Thread& thread);
  template <class Record, class Visit>
  void for_each_inside(const Column<Record>& records, Row call, Visit visit) const;
  bool can_afford(size_t subtasks);

  const HostData& host_;
  Names& names_;
  Profile& profile_;
  absl::flat_hash_map<uint32_t, Thread> threads_;
  size_t subtasks_left_;
};

}  // namespace npuprof::inline read
