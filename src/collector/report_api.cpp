// Reports and names: the calls that the job makes all the time.
#include <cerrno>
#include <utility>

#include "collector/buffers.h"
#include "collector/clock.h"
#include "collector/driver.h"
#include "collector/encoder.h"
#include "collector/failure.h"
#include "collector/modules.h"
#include "collector/names.h"
#include "collector/state.h"
#include "collector/text.h"
#include "collector/tool.h"
#include "layout/host_records.h"

namespace npuprof::collector {
namespace {

static_assert(sizeof(MsprofApi) == sizeof(ApiRecord) && sizeof(MsprofEvent) == sizeof(ApiRecord));
static_assert(offsetof(MsprofEvent, eventFlag) == offsetof(ApiRecord, end_ticks));
static_assert(sizeof(MsprofCompactInfo) == sizeof(CompactRecord<TaskTrack>));
static_assert(sizeof(MsprofAdditionalInfo) == sizeof(AdditionalRecord<TensorInfo>));
static_assert(sizeof(MsprofTensorInfo) == sizeof(TensorInfo));
static_assert(sizeof(MsprofNodeBasicInfo) == sizeof(NodeBasicInfo));

constexpr size_t kMaxBatchBytes = 512 * sizeof(MsprofAdditionalInfo);

// A report's result while nothing is recorded: that of a tool that takes it, if there is one.
template <class... Arguments>
[[gnu::always_inline]] inline int32_t offer_to_tool(ProfileCallbackType type,
                                                    Arguments... arguments) {
  auto* take = tool_callback<int32_t(Arguments...)>(type);
  return take == nullptr ? MSPROF_ERROR_UNINITIALIZE : take(arguments...);
}

// A C program has no initialiser to set the magic number, so we do.
[[gnu::always_inline]] inline int32_t report(Entry kind, uint32_t is_aging, const void* record,
                                             size_t bytes, int32_t result_of_tool) {
  if (!is_on(report_state)) return result_of_tool;
  const std::string_view rest =
      std::string_view(static_cast<const char*>(record), bytes).substr(sizeof kHostMagic);
  return put(own_buffer(), kind, is_aging != 0, kHostMagic, rest) ? MSPROF_ERROR_NONE
                                                                  : MSPROF_ERROR_MEM_NOT_ENOUGH;
}

int32_t report_info(Entry kind, uint32_t is_aging, void* record, uint32_t bytes) {
  if (record == nullptr) return MSPROF_ERROR;
  const ProfileCallbackType type = kind == Entry::kCompact ? PROFILE_REPORT_COMPACT_CALLBACK
                                                           : PROFILE_REPORT_ADDITIONAL_CALLBACK;
  return report(kind, is_aging, record, bytes, offer_to_tool(type, is_aging, record, bytes));
}

int32_t report_tagged(uint32_t module, const ReporterData& data) {
  if (data.data == nullptr || std::memchr(data.tag, 0, sizeof data.tag) == nullptr) {
    return MSPROF_ERROR;
  }
  if (!is_on(report_state)) return MSPROF_ERROR_UNINITIALIZE;
  const TaggedEntry head{module, data.deviceId, std::to_array(data.tag)};
  const std::string_view bytes(reinterpret_cast<const char*>(data.data), data.dataLen);
  return put(own_buffer(), Entry::kTagged, true, head, bytes) ? MSPROF_ERROR_NONE
                                                              : MSPROF_ERROR_MEM_NOT_ENOUGH;
}

template <class Work>
int32_t with_text(const char* call, const char* text, Work work) {
  return guarded(kMsprofCodes, [&] {
    if (text == nullptr) throw Error(concat(call, ": the text is null"));
    work();
  });
}

}  // namespace
}  // namespace npuprof::collector

using namespace npuprof::collector;  // NOLINT(google-build-using-namespace)

int32_t MsprofReportApi(uint32_t is_aging, const MsprofApi* api) {
  if (api == nullptr) return MSPROF_ERROR;
  return report(Entry::kApi, is_aging, api, sizeof *api,
                offer_to_tool(PROFILE_REPORT_API_C_CALLBACK, is_aging, api));
}

int32_t MsprofReportEvent(uint32_t is_aging, const MsprofEvent* event) {
  if (event == nullptr) return MSPROF_ERROR;
  MsprofEvent flagged = *event;
  flagged.eventFlag = MSPROF_EVENT_FLAG;
  return report(Entry::kApi, is_aging, &flagged, sizeof flagged,
                offer_to_tool(PROFILE_REPORT_EVENT_C_CALLBACK, is_aging, &std::as_const(flagged)));
}

int32_t MsprofReportCompactInfo(uint32_t is_aging, void* data, uint32_t length) {
  if (length != sizeof(MsprofCompactInfo)) return MSPROF_ERROR;
  return report_info(Entry::kCompact, is_aging, data, length);
}

int32_t MsprofReportAdditionalInfo(uint32_t is_aging, void* data, uint32_t length) {
  if (length == sizeof(MsprofAdditionalInfo))
    return report_info(Entry::kAdditional, is_aging, data, length);
  if (data == nullptr || length < npuprof::kInfoHeaderBytes) return MSPROF_ERROR;
  const auto payload_bytes = npuprof::load<uint32_t>(static_cast<const std::byte*>(data) +
                                                     offsetof(MsprofAdditionalInfo, dataLen));
  if (payload_bytes != length - npuprof::kInfoHeaderBytes) return MSPROF_ERROR;
  return report_info(Entry::kVariable, is_aging, data, length);
}

int32_t MsprofReportBatchAdditionalInfo(uint32_t is_aging, void* data, uint32_t length) {
  constexpr size_t kBytes = sizeof(MsprofAdditionalInfo);
  if (data == nullptr || length % kBytes != 0 || length > kMaxBatchBytes) return MSPROF_ERROR;
  int32_t result = MSPROF_ERROR_NONE;
  for (size_t offset = 0; offset < length; offset += kBytes) {
    const int32_t code =
        report_info(Entry::kAdditional, is_aging, static_cast<char*>(data) + offset, kBytes);
    if (code != MSPROF_ERROR_NONE) result = code;
  }
  return result;
}

int32_t MsprofReportData(uint32_t module, uint32_t request, void* data, uint32_t length) {
  if (module >= kReporterNames.size()) return ACL_ERROR_PROFILING_FAILURE;
  // A module's reporter has no state of its own here.
  if (request == MSPROF_REPORTER_INIT || request == MSPROF_REPORTER_UNINIT)
    return MSPROF_ERROR_NONE;
  if (data == nullptr) return MSPROF_ERROR;
  if (request == MSPROF_REPORTER_REPORT && length == sizeof(ReporterData)) {
    return report_tagged(module, *static_cast<const ReporterData*>(data));
  }
  if (request == MSPROF_REPORTER_DATA_MAX_LEN && length >= sizeof(uint32_t)) {
    *static_cast<uint32_t*>(data) = kLongestText;
    return MSPROF_ERROR_NONE;
  }
  if (request != MSPROF_REPORTER_HASH || length != sizeof(MsprofHashData)) return MSPROF_ERROR;
  auto& text = *static_cast<MsprofHashData*>(data);
  text.hashId = MsprofGetHashId(reinterpret_cast<const char*>(text.data), text.dataLen);
  return text.data == nullptr ? MSPROF_ERROR : MSPROF_ERROR_NONE;
}

size_t MsprofGetBatchReportMaxSize(uint32_t type) { return type == 0 ? kMaxBatchBytes : 0; }

uint64_t MsprofSysCycleTime() {
  // The driver decides the clock, and a time may be taken before recording starts.
  [[maybe_unused]] static const int32_t loaded = guarded(kMsprofCodes, [] { driver(); });
  auto* wants_cycles = tool_callback<int8_t()>(PROFILE_HOST_FREQ_IS_ENABLE_C_CALLBACK);
  if (wants_cycles == nullptr || read_state(report_state) == kOn) return ticks();
  return wants_cycles() != 0 ? cycles() : static_cast<uint64_t>(monotonic_ns());
}

bool MsprofHostFreqIsEnable() {
  bool has_cycles = false;
  guarded(kMsprofCodes, [&] { has_cycles = driver().host_timer_khz > 0; });
  auto* wants_cycles = tool_callback<int8_t()>(PROFILE_HOST_FREQ_IS_ENABLE_C_CALLBACK);
  if (wants_cycles == nullptr || read_state(report_state) == kOn) return has_cycles;
  return wants_cycles() != 0;
}

bool MsprofCheckOpSwitch(uint32_t type, const char* op, size_t length) {
  return type == 0 && op != nullptr && is_chosen_operator_type({op, length});
}

int32_t MsprofRegTypeInfo(uint16_t level, uint32_t type, const char* name) {
  return with_text("MsprofRegTypeInfo", name, [&] {
    names().name_type(level, type, name);
    offer_to_tool(PROFILE_REPORT_REG_TYPE_INFO_C_CALLBACK, level, type, name, std::strlen(name));
  });
}

int32_t MsprofRegDataFormat(uint16_t level, uint32_t type, const char* format) {
  return with_text("MsprofRegDataFormat", format,
                   [&] { names().describe_format(level, type, format); });
}

uint64_t MsprofGetHashId(const char* text, size_t length) {
  uint64_t hash = UINT64_MAX;
  with_text("MsprofGetHashId", text, [&] {
    hash = names().hash({text, length});
    // As with the vendor's collector, the tool only learns the text: the number is ours.
    auto* learn =
        tool_callback<uint64_t(const char*, size_t)>(PROFILE_REPORT_GET_HASH_ID_C_CALLBACK);
    if (learn != nullptr) learn(text, length);
  });
  return hash;
}

uint64_t MsprofStr2Id(const char* text, size_t length) { return MsprofGetHashId(text, length); }

char* MsprofId2Str(uint64_t id) { return const_cast<char*>(names().text_of(id)); }

uint64_t npuprofCallBegin() {
  const ThreadBuffer& buffer = own_buffer();
  return buffer.is_collectors || buffer.is_busy ? 0 : static_cast<uint64_t>(monotonic_ns());
}

void npuprofCallEnd(const char* name, bool is_of_threads, uint64_t begin) {
  if (begin == 0 || read_state(npuprofCallState) != kOn) return;
  const int job_errno = errno;
  put(own_buffer(), Entry::kCall, true,
      CallEntry{name, begin, static_cast<uint64_t>(monotonic_ns()), is_of_threads});
  errno = job_errno;
}
