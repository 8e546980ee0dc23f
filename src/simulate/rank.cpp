#include "simulate/rank.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "simulate/ai_cpu.h"
#include "simulate/task_logs.h"

namespace npuprof::simulate {
namespace {

constexpr uint16_t kFirstStream = 2;
constexpr uint16_t kFirstModelStream = 102;
constexpr uint16_t kLastTask = 65534;
constexpr int64_t kDispatchNs = 8'000;  // From a launch to the earliest start.
constexpr int64_t kGapNs = 600;         // Between tasks of a stream.
constexpr uint64_t kPcieBytesPerNs = 20;
constexpr uint64_t kLargestCopyBytes = uint64_t{64} << 20;
constexpr uint16_t kHostToDevice = 1;
constexpr uint16_t kDeviceToDevice = 3;

// A dynamic graph takes its batches from a queue on the device, so the AI CPU can mark its starts
// and ends. The vendor's exporter expects that of all chips but the 310.
bool has_queue_driven_model(const Job& job) {
  return job.records_everything && job.execution == Execution::kDynamicGraph &&
         job.chip->scheduler != Scheduler::kFirmware;
}

}  // namespace

Rank::Rank(const Job& job, uint32_t id, const std::filesystem::path& folder)
    : recorder(Machine(job, id), folder),
      memory(job, recorder),
      job_(job),
      random_(job.seed * 8191 + id) {
  recorder.keep_records(true);
  if (job.chip->has(Chip::kSubtasks)) recorder.compact(kStreamSpec, host_ns_, StreamSpec{0});
  recorder.keep_records(false);
  if (job.framework == Framework::kNone) return;
  const auto make = job.framework == Framework::kTorch ? make_torch_writer : make_mindspore_writer;
  framework = make(*this, folder / recorder.machine().folder_name());
}

void Rank::begin_pass(Pass pass, bool is_in_graph) {
  for (StreamCapture capture : std::exchange(open_captures_, {})) {
    capture.status = StreamCapture::kEnd;
    if (job_.records_everything) recorder.compact(kStreamCapture, spend(200), capture);
  }
  pass_ = pass;
  is_in_graph_ = is_in_graph;
  next_in_model_ = 0;
}

uint16_t Rank::device_stream(uint16_t stream) const {
  return (pass_ == Pass::kLaunchAndRun ? kFirstStream : kFirstModelStream) + stream;
}

// Integers only, so that every machine gives the same bytes for a seed.
int64_t Rank::vary(int64_t typical_ns) {
  const uint32_t reach = 10 * job_.jitter_percent;
  const auto per_mille = static_cast<int64_t>(1000 - reach + random_() % (2 * reach + 1));
  return in_whole_ticks(typical_ns * per_mille / 1000);
}

void Rank::stall(int64_t ns) {
  const Span span = truth.stalls.emplace_back(Span{host_ns_, host_ns_ + ns});
  host_ns_ += ns;
  if (job_.stall_cause == StallCause::kCompilation)
    recorder.call(recorder.acl_api(kAclRuntimeFamily, "aclopCompileAndExecute"), span);
  if (job_.stall_cause == StallCause::kAllocation)
    recorder.call(recorder.acl_api(kAclRuntimeFamily, "aclrtMalloc"), span);
  if (framework) framework->note_stall(span);
}

void Rank::track(TaskIds ids, uint16_t flips, const RecordType& type,
                 const LaunchedKernel& kernel) {
  struct ShortTrack {
    uint16_t device;
    TaskIds ids;
    uint16_t flips;
    uint64_t type, kernel_name;
  };
  struct LongTrack {
    ShortTrack track;
    std::array<uint16_t, 8> sizes;
  };
  static_assert(sizeof(ShortTrack) == TaskTrack::kBytesWithKernelName);
  static_assert(sizeof(LongTrack) == TaskTrack::kBytesWithBlocks);
  if (job_.chip->has_wide_ids()) {
    if (type.number == kFlipTask.number) return;
    const uint32_t task = recorder.assign_wide_id(ids);
    ids.task = static_cast<uint16_t>(task);
    flips = static_cast<uint16_t>(task >> 16);
  }
  const ShortTrack record{recorder.machine().device(), ids, flips, recorder.number_of(type),
                          kernel.name};
  if (job_.records_everything && job_.records == Records::kCurrent) {
    recorder.compact(kTaskTrack, spend(500), LongTrack{record, kernel.sizes});
  } else {
    recorder.compact(kTaskTrack, spend(500), record);
  }
}

Ticket Rank::launch(uint16_t stream_index, const RecordType& type, const LaunchedKernel& kernel) {
  if (pass_ == Pass::kRunOnly) {
    Ticket ticket = model_.at(next_in_model_++);
    ticket.launched_ns = model_start_ns_;
    return ticket;
  }
  const uint16_t number = device_stream(stream_index);
  const auto [entry, is_new] = streams_.try_emplace(number);
  Stream& stream = entry->second;
  if (is_new && is_capturing()) {
    open_captures_.push_back({StreamCapture::kStart, number,
                              static_cast<uint16_t>(kFirstStream + stream_index), kModelId,
                              recorder.machine().device()});
    recorder.compact(kStreamCapture, spend(200), open_captures_.back());
  }
  const bool wraps = stream.next_task > kLastTask;
  if (wraps) {
    if (pass_ == Pass::kLaunchOnly) {
      throw UsageError("the model has more tasks than a stream holds; lower --layers");
    }
    track({number, 0}, ++stream.flips, kFlipTask, {});
    stream.next_task = 1;
  }
  const TaskIds ids{number, stream.next_task++};
  track(ids, stream.flips, type, kernel);
  const Ticket ticket{ids, host_ns_, wraps, stream.flips};
  if (pass_ == Pass::kLaunchOnly) model_.push_back(ticket);
  return ticket;
}

Ticket Rank::queue_on_device(uint16_t stream_index, int64_t ns) {
  const uint16_t number = device_stream(stream_index);
  Stream& stream = streams_[number];
  const bool wraps = stream.next_task > kLastTask;
  if (wraps) {
    ++stream.flips;
    stream.next_task = 1;
  }
  const TaskIds ids{number, stream.next_task++};
  if (!job_.chip->has_wide_ids()) return {ids, ns, wraps, stream.flips};
  recorder.assign_driven_id(ids);
  return {ids, ns};
}

int64_t Rank::start_of(const Ticket& ticket) {
  // The scheduler starts one stream after another.
  const int64_t dispatched_ns = ticket.launched_ns + kDispatchNs + ticket.ids.stream % 10 * kTickNs;
  const int64_t start_ns = std::max(streams_[ticket.ids.stream].free_ns + kGapNs, dispatched_ns);
  const Scheduler scheduler = job_.chip->scheduler;
  if (ticket.follows_flip && (scheduler == Scheduler::kStars || scheduler == Scheduler::kHwts)) {
    auto record = recorder.scheduler_record(SchedulerRecord::kFlip, start_ns - kGapNs / 2);
    record.flip = {ticket.ids.stream, ticket.flips, 0, 0};
    recorder.on_device("ts_track.data", record);
  }
  return start_ns;
}

void Rank::occupy(const Ticket& ticket, uint8_t entry_type, Span span) {
  log_task(recorder, ticket.ids, entry_type, span);
  streams_[ticket.ids.stream].free_ns = span.end_ns;
}

Span Rank::run(const Ticket& ticket, uint8_t entry_type, int64_t typical_ns, int64_t least_end_ns) {
  if (!runs()) return {0, 0};
  const int64_t start_ns = start_of(ticket);
  const Span span{start_ns, std::max(start_ns, least_end_ns) + vary(typical_ns)};
  occupy(ticket, entry_type, span);
  return span;
}

void Rank::order_streams(uint16_t awaited, uint16_t waiting) {
  Span recorded{};
  in_api(kAclRuntimeFamily, "aclrtRecordEvent",
         [&] { recorded = run(launch(awaited, kEventRecordTask), kEventRecordEntry, 20); });
  in_api(kAclRuntimeFamily, "aclrtStreamWaitEvent",
         [&] { run(launch(waiting, kEventWaitTask), kEventWaitEntry, 20, recorded.end_ns); });
}

void Rank::report_copy(uint64_t bytes, bool is_from_host) {
  if (job_.chip->has_wide_ids()) return;
  recorder.compact(kCopyInfo, host_ns_,
                   CopyInfo{bytes, std::max(bytes, kLargestCopyBytes),
                            is_from_host ? kHostToDevice : kDeviceToDevice});
}

void Rank::copy_to_device(uint64_t bytes) {
  in_api(kAclRuntimeFamily, "aclrtMemcpyAsync", [&] {
    const Ticket ticket = launch(kComputeStream, kCopyTask);
    report_copy(bytes, true);
    const Span span =
        run(ticket, kPcieDmaEntry, 2'000 + static_cast<int64_t>(bytes / kPcieBytesPerNs));
    if (job_.records_everything && job_.chip->has(Chip::kFirmwareCopies)) {
      log_firmware_copy(recorder, ticket.ids, span);
    }
  });
  truth.copied_bytes += bytes;
}

int64_t Rank::mark(uint16_t stream, uint16_t tag, uint64_t index, uint64_t model) {
  const Ticket ticket = launch(stream, kMarkTask);
  if (!runs()) return 0;
  const int64_t ns = run(ticket, kPlaceholderEntry, 1'000).start_ns;
  if (tag <= kModelEndTag && has_queue_driven_model(job_)) {
    report_model_mark(recorder, ns, {index, static_cast<uint32_t>(model), tag, 0, 0});
  } else {
    log_step_mark(recorder, ns, {index, model, ticket.ids.stream, ticket.ids.task, tag});
  }
  return ns;
}

void Rank::start_model() {
  constexpr int64_t kStartingNs = 2'000;
  const Ticket ticket = launch(kComputeStream, kModelExecuteTask);
  if (!job_.records_everything || !job_.chip->has(Chip::kFirmwareModels)) {
    model_start_ns_ = run(ticket, kPlaceholderEntry, kStartingNs).end_ns;
    return;
  }
  const int64_t start_ns = start_of(ticket);
  streams_[ticket.ids.stream].free_ns = model_start_ns_ = start_ns + vary(kStartingNs);
  log_firmware_task(recorder, ticket.ids, kModelExecuteTask.number, {start_ns, model_start_ns_});
}

void Rank::synchronize() {
  in_call(recorder.acl_api(kAclRuntimeFamily, "aclrtSynchronizeDevice"), 0, [&] {
    for (const auto& [number, stream] : streams_) host_ns_ = std::max(host_ns_, stream.free_ns);
    spend(5'000);
  });
}

}  // namespace npuprof::simulate
