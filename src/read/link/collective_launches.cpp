#include "read/link/collective_launches.h"

#include <algorithm>

#include "base/say.h"
#include "layout/names.h"
#include "read/capture/capture.h"

namespace npuprof::inline read {
namespace {

// Far more than all threads report during one call; it keeps the work linear on any input.
constexpr ptrdiff_t kMaxRecordsInCall = 1 << 17;

uint16_t enumerated(const NumberNames& names, uint32_t number) {
  const bool is_known = number < kNotReported && !names.find(number).empty();
  return is_known ? static_cast<uint16_t>(number) : kNotApplicable;
}

// A record of a few bytes can claim thousands of subtasks, so their number is tied to the size of
// the capture, where each subtask that is described or run takes far more room than this.
size_t most_subtasks(const Health& health) {
  uint64_t bytes = 0;
  for (const SourceSummary& source : health.sources) bytes += source.bytes;
  return (size_t{1} << 18) + bytes / 32;
}

}  // namespace

TransferKind describe_transfer(const TransferInfo& info, Names& names) {
  StringPool& strings = names.strings();
  return {.name = names.of_hash(info.name),
          .group = names.of_item(info.group),
          .group_hash = strings.intern(std::to_string(info.group)),
          .notify_id = strings.intern(std::to_string(info.notify_id)),
          .plane = static_cast<int32_t>(info.plane),
          .source_rank = info.local_rank,
          .destination_rank = info.remote_rank,
          .ranks = info.ranks,
          .transport = enumerated(transport_names(), info.transport),
          .data_type = enumerated(collective_data_type_names(), info.data_type),
          .link = enumerated(link_names(), info.link),
          .rdma_role = enumerated(rdma_role_names(), info.rdma_role),
          .notify_number = info.notify_id,
          .bytes = info.bytes,
          .estimated_us = info.estimated_us};
}

void describe_collective(CollectiveInfo info, Names& names, CollectiveLaunch& launch) {
  launch.algorithm = names.of_item(info.algorithm);
  launch.group = names.of_item(info.group);
  launch.group_hash = names.strings().intern(std::to_string(info.group));
  launch.count = info.count;
  launch.data_type = enumerated(collective_data_type_names(), info.data_type);
  launch.relays = static_cast<int8_t>(info.relays);
  launch.retries = static_cast<int8_t>(info.retries);
}

CollectiveDescriber::CollectiveDescriber(const HostData& host, Names& names, Profile& profile)
    : host_(host), names_(names), profile_(profile), subtasks_left_(most_subtasks(profile.health)) {
  std::vector<TransferKind>& kinds = profile.communication.kinds;
  for (const TransferInfo& info : host.communication.transfer_details) {
    kinds.push_back(describe_transfer(info, names));
  }
  kinds.emplace_back();  // For tasks that no record describes, as at level 0.
}

template <class Record, class Visit>
void CollectiveDescriber::for_each_inside(const Column<Record>& records, Row call,
                                          Visit visit) const {
  const RawCall span = host_.calls[call];
  const uint32_t thread = host_.signatures[span.signature].thread;
  auto record = std::partition_point(records.begin(), records.end(), [&](const Record& each) {
    return each.ticks <= span.begin_ticks;
  });
  const auto end = record + std::min(records.end() - record, kMaxRecordsInCall);
  for (; record != end && record->ticks <= span.end_ticks; ++record) {
    if (record->thread == thread) visit(*record);
  }
}

std::span<const CollectiveDescriber::Part> CollectiveDescriber::parts_of(const CallPath& path,
                                                                         uint32_t model) {
  Thread& thread = threads_[host_.signatures[host_.calls[path.node].signature].thread];
  if (std::exchange(thread.node, path.node) != path.node) {
    thread.collective = add_collective(path, model);
  }
  if (std::exchange(thread.communication, path.communication) != path.communication) {
    find_parts(path.communication, thread);
  } else if (!can_afford(thread.parts.size())) {
    thread.parts.clear();
  }
  return thread.parts;
}

Row CollectiveDescriber::add_collective(const CallPath& path, uint32_t model) {
  CollectiveLaunch launch{.call = path.node,
                          .model = model,
                          .name = profile_.calls.kinds[host_.calls[path.node].signature].item};
  if (path.details.first_basics != kNoRow) {
    launch.type =
        names_.of_hash(host_.node_basics[path.details.first_basics].detail.recorded.op_type);
  }
  for_each_inside(host_.communication.collectives, path.node, [&](const RawCollective& record) {
    if (launch.relays >= 0) return;
    describe_collective(record.info, names_, launch);
    launch.place = record.place;
  });
  profile_.communication.launches.push_back(launch);
  return static_cast<Row>(profile_.communication.launches.size() - 1);
}

bool CollectiveDescriber::can_afford(size_t subtasks) {
  if (subtasks <= 1) return true;
  if (subtasks < subtasks_left_) {
    subtasks_left_ -= subtasks;
    return true;
  }
  if (std::exchange(subtasks_left_, 0) > 0) {
    profile_.health.add_loss(
        std::string(kHostFolder) + "/data",
        say("lists more subtasks of collectives than a capture of this size can hold"),
        say("the later ones are exported as plain tasks"));
  }
  return false;
}

void CollectiveDescriber::find_parts(Row call, Thread& thread) {
  const CallKind& kind = profile_.calls.kinds[host_.calls[call].signature];
  // Without the dictionary of types, its usual number has to do.
  const std::string_view role = profile_.strings.view(kind.mode);
  const LaunchedTransfer undescribed{static_cast<Row>(profile_.communication.kinds.size() - 1),
                                     thread.collective, role == "master" || role == "65537"};
  std::vector<Part>& parts = thread.parts;
  parts.clear();
  for_each_inside(host_.communication.contexts, call, [&](const ContextRange& range) {
    if (!can_afford(size_t{range.last} - range.first + 1)) return;
    for (uint32_t context = range.first; context <= range.last; ++context) {
      parts.push_back({context, undescribed});
    }
  });
  for_each_inside(host_.communication.transfers, call, [&](const RawTransfer& record) {
    parts.push_back({record.context, undescribed});
    parts.back().transfer.kind = record.detail;
  });
  if (parts.empty()) parts.push_back({kNoContext, undescribed});
  // Of several for one context, the last counts.
  std::stable_sort(parts.begin(), parts.end(),
                   [](const Part& a, const Part& b) { return a.context < b.context; });
  const auto kept = std::unique(parts.rbegin(), parts.rend(), [](const Part& a, const Part& b) {
    return a.context == b.context;
  });
  parts.erase(parts.begin(), kept.base());
}

}  // namespace npuprof::inline read
