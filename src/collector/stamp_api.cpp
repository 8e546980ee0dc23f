// The aclprof calls that mark moments, ranges and operators.
#include <unistd.h>

#include <map>
#include <span>
#include <vector>

#include "collector/clock.h"
#include "collector/encoder.h"
#include "collector/failure.h"
#include "collector/mark_ids.h"
#include "collector/options.h"
#include "collector/runtime.h"
#include "collector/state.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

using Message = decltype(MarkInfo::message);

constexpr size_t kDeepestStack = 10'000;
constexpr Codes kStampCodes{ACL_ERROR_INVALID_PARAM, ACL_ERROR_PROFILING_FAILURE};

struct Stamp {
  Message message = {};
  uint32_t category = 0;
  int32_t payload_type = 0;
};

struct Operator {
  uint64_t begin_ticks;
  aclprofTensorInfo info;
  std::vector<aclprofTensor> tensors;
};

thread_local std::vector<MarkInfo> pushed_stamps;
thread_local std::vector<Operator> pushed_operators;

// Under the mutex of names().
std::map<uint32_t, MarkInfo>& started_ranges() {
  static auto& instance = *new std::map<uint32_t, MarkInfo>;
  return instance;
}

void require(bool is_met, const char* message) {
  if (!is_met) throw UsageError(message);
}

Message message_of(const char* text, size_t length) {
  require(text != nullptr, "the message is null");
  const std::string_view message(text, strnlen(text, length));
  require_length("the message", message, MarkInfo::kBytesPerSegment);
  return Message::of(message);
}

Stamp& stamp_at(void* handle) {
  require(handle != nullptr, "the stamp is null");
  return *static_cast<Stamp*>(handle);
}

MarkInfo begin_stamp(MarkKind kind, void* handle) {
  const Stamp& stamp = stamp_at(handle);
  const uint64_t start_ticks = MsprofSysCycleTime();
  return {.api = MarkInfo::kStamp,
          .process = static_cast<uint32_t>(getpid()),
          .thread = thread_id(),
          .category = stamp.category,
          .kind = static_cast<uint32_t>(kind),
          .payload_type = stamp.payload_type,
          .start_ticks = start_ticks,
          .end_ticks = start_ticks,
          .message = stamp.message};
}

void report_stamp(const MarkInfo& info) {
  if (is_on(npuprofMarkState)) put(own_buffer(), Entry::kAdditional, true, mark_record(info));
}

void end_stamp(MarkInfo info) {
  info.end_ticks = std::max(info.start_ticks, ticks());
  report_stamp(info);
}

template <class Item>
Item pop(std::vector<Item>& stack) {
  require(!stack.empty(), "this thread has pushed nothing");
  Item item = std::move(stack.back());
  stack.pop_back();
  return item;
}

template <class Record, class Payload>
Record node_record(uint32_t type, uint64_t time, const Payload& payload) {
  Record record{kHostMagic, kNodeLevel, type, thread_id(), sizeof payload, time};
  record.space = {};
  std::memcpy(record.space.data(), &payload, sizeof payload);
  return record;
}

// Its records have a time within its call, which is what ties them together.
void report_operator(const Operator& op) {
  const uint64_t end_ticks = std::max(ticks(), op.begin_ticks + 1);
  const uint64_t name = op.info.opNameId;
  put(own_buffer(), Entry::kApi, true,
      ApiRecord{kHostMagic, kNodeLevel, MSPROF_REPORT_NODE_LAUNCH_TYPE, thread_id(), 0,
                op.begin_ticks, end_ticks, name});
  const NodeBasicInfo basics{
      name,
      {op.info.kernelType, op.info.opTypeId, static_cast<uint16_t>(op.info.blockNums),
       static_cast<uint16_t>(op.info.blockNums >> 16)}};
  put(own_buffer(), Entry::kCompact, true,
      node_record<CompactRecord<NodeBasicInfo>>(MSPROF_REPORT_NODE_BASIC_INFO_TYPE, end_ticks,
                                                basics));
  TensorInfo batch{name};
  for (const aclprofTensor& tensor : op.tensors) {
    TensorLayout layout{tensor.type, tensor.format, tensor.dataType};
    std::copy_n(tensor.shape, tensor.shapeDim, layout.shape.begin());
    batch.tensors[batch.count++] = layout;
    if (batch.count < batch.tensors.size() && &tensor != &op.tensors.back()) continue;
    put(own_buffer(), Entry::kAdditional, true,
        node_record<AdditionalRecord<TensorInfo>>(MSPROF_REPORT_NODE_TENSOR_INFO_TYPE, end_ticks,
                                                  batch));
    batch = {name};
  }
}

}  // namespace
}  // namespace npuprof::collector

using namespace npuprof::collector;  // NOLINT(google-build-using-namespace)
using npuprof::MarkKind;

void* aclprofCreateStamp() { return new (std::nothrow) Stamp; }

void aclprofDestroyStamp(void* stamp) { delete static_cast<Stamp*>(stamp); }

aclError aclprofSetStampTraceMessage(void* stamp, const char* message, uint32_t length) {
  return guarded(kStampCodes, [&] { stamp_at(stamp).message = message_of(message, length); });
}

// The format has no place for the name, and CANN drops it too.
aclError aclprofSetCategoryName(uint32_t /*category*/, const char* name) {
  return guarded(kStampCodes, [&] { require(name != nullptr, "the category's name is null"); });
}

aclError aclprofSetStampCategory(void* stamp, uint32_t category) {
  return guarded(kStampCodes, [&] { stamp_at(stamp).category = category; });
}

// CANN does not say how large each type's value is, and does not read it either.
aclError aclprofSetStampPayload(void* stamp, int32_t type, void* value) {
  return guarded(kStampCodes, [&] {
    require(value != nullptr, "the payload is null");
    stamp_at(stamp).payload_type = type;
  });
}

aclError aclprofMark(void* stamp) {
  return guarded(kStampCodes, [&] { report_stamp(begin_stamp(MarkKind::kMark, stamp)); });
}

aclError aclprofPush(void* stamp) {
  return guarded(kStampCodes, [&] {
    require(pushed_stamps.size() < kDeepestStack, "a thread may push at most 10000 stamps");
    pushed_stamps.push_back(begin_stamp(MarkKind::kPushAndPop, stamp));
  });
}

aclError aclprofPop() {
  return guarded(kStampCodes, [] { end_stamp(pop(pushed_stamps)); });
}

aclError aclprofRangeStart(void* stamp, uint32_t* id) {
  static std::atomic<uint32_t> count;
  return guarded(kStampCodes, [&] {
    require(id != nullptr, "the pointer for the range's id is null");
    const npuprof::MarkInfo info = begin_stamp(MarkKind::kRange, stamp);
    const std::lock_guard lock(names().mutex());
    started_ranges()[*id = ++count] = info;
  });
}

aclError aclprofRangeStop(uint32_t id) {
  return guarded(kStampCodes, [&] {
    std::unique_lock lock(names().mutex());
    const auto entry = started_ranges().extract(id);
    lock.unlock();
    require(!entry.empty(), "no range with that id is under way");
    end_stamp(entry.mapped());
  });
}

aclError aclprofMarkEx(const char* message, size_t length, aclrtStream stream) {
  return guarded(kStampCodes, [&] {
    Stamp stamp{message_of(message, length)};
    if (!is_on(npuprofMarkState)) return;
    npuprof::MarkInfo info = begin_stamp(MarkKind::kStreamMark, &stamp);
    info.api = npuprof::MarkInfo::kMstx;
    info.id = next_mark_id(own_buffer());
    info.domain = names().hash("default");
    if (stream != nullptr) mark_stream(info.id, npuprof::kMarkTag, stream);
    report_stamp(info);
  });
}

uint64_t aclprofStr2Id(const char* text) {
  return MsprofGetHashId(text, text == nullptr ? 0 : std::strlen(text));
}

aclError aclprofRangePushEx(aclprofEventAttributes* attributes) {
  return guarded(kStampCodes, [&] {
    require(attributes != nullptr && attributes->version == ACL_PROF_EVENT_ATTR_VERSION &&
                attributes->messageType == ACL_PROF_MESSAGE_TYPE_TENSOR_INFO &&
                attributes->message.tensorInfo != nullptr,
            "the attributes must have version 1 and tensor information");
    const aclprofTensorInfo& info = *attributes->message.tensorInfo;
    require(info.tensors != nullptr || info.tensorNum == 0, "the tensors are null");
    const std::span tensors(info.tensors, info.tensorNum);
    for (const aclprofTensor& tensor : tensors) {
      require(tensor.shapeDim <= std::size(tensor.shape), "shapeDim: must be at most 8");
    }
    require(pushed_operators.size() < kDeepestStack, "a thread may push at most 10000 operators");
    pushed_operators.push_back({MsprofSysCycleTime(), info, {tensors.begin(), tensors.end()}});
  });
}

aclError aclprofRangePop() {
  return guarded(kStampCodes, [] {
    const Operator op = pop(pushed_operators);
    if (is_on(report_state)) report_operator(op);
  });
}
