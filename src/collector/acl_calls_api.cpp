#include <npuprof/acl_calls.h>

#include <bit>
#include <span>

#include "collector/buffers.h"
#include "collector/control.h"
#include "collector/failure.h"
#include "collector/modules.h"
#include "collector/names.h"
#include "collector/text.h"

namespace npuprof::collector {
namespace {

struct Api {
  uint32_t type;
  const char* name;
};
constexpr Api kApis[] = {
#define NPUPROF_ACL_API(number, name) {NPUPROF_##name, #name},
#include <npuprof/acl_apis.def>
#undef NPUPROF_ACL_API
};

std::atomic<bool> is_reporting;
std::atomic<uint64_t> profiled_devices;  // A bit each.

uint64_t bits_of(const uint32_t* devices, uint32_t count) {
  if (count > 0 && devices == nullptr)
    throw Refusal(ACL_ERROR_INVALID_PARAM, "the device list is null");
  uint64_t bits = 0;
  for (const uint32_t device : std::span(devices, count)) {
    if (device >= MSPROF_MAX_DEV_NUM) {
      throw Refusal(ACL_ERROR_INVALID_PARAM,
                    concat("device ", device, " is not allowed; give 0 to 63"));
    }
    bits |= uint64_t{1} << device;
  }
  return bits;
}

int32_t follow_command(uint32_t type, void* data, uint32_t length) {
  if (type != PROF_CTRL_SWITCH || data == nullptr || length < sizeof(MsprofCommandHandle)) {
    return ACL_ERROR_INVALID_PARAM;
  }
  const auto& command = *static_cast<const MsprofCommandHandle*>(data);
  if ((command.profSwitch & PROF_ACL_API_MASK) == 0) return ACL_SUCCESS;
  if (command.type == PROF_COMMANDHANDLE_TYPE_START) {
    const aclError code = npuprofAclAddDevices(command.devIdList, command.devNums);
    return code != ACL_SUCCESS ? code : npuprofAclStart();
  }
  if (command.type != PROF_COMMANDHANDLE_TYPE_STOP) return ACL_SUCCESS;
  const aclError code = npuprofAclRemoveDevices(command.devIdList, command.devNums);
  return code != ACL_SUCCESS || npuprofAclDeviceCount() > 0 ? code : npuprofAclStop();
}

}  // namespace
}  // namespace npuprof::collector

using namespace npuprof::collector;  // NOLINT(google-build-using-namespace)

aclError npuprofAclAttach() {
  const bool is_attached = MsprofRegisterCallback(kAclModule, follow_command) == MSPROF_ERROR_NONE;
  // Our own callback waits for nobody, so the caller's very next call can be reported.
  control().late_commands.wait();
  return is_attached ? ACL_SUCCESS : ACL_ERROR_PROFILING_FAILURE;
}

aclError npuprofAclStart() {
  return guarded(kAclCodes, [] {
    for (const Api& api : kApis) names().name_type(MSPROF_REPORT_ACL_LEVEL, api.type, api.name);
    is_reporting = true;
  });
}

aclError npuprofAclStop() {
  is_reporting = false;
  return ACL_SUCCESS;
}

aclError npuprofAclAddDevices(const uint32_t* devices, uint32_t count) {
  return guarded(kAclCodes, [&] { profiled_devices |= bits_of(devices, count); });
}

aclError npuprofAclRemoveDevices(const uint32_t* devices, uint32_t count) {
  return guarded(kAclCodes, [&] { profiled_devices &= ~bits_of(devices, count); });
}

uint32_t npuprofAclDeviceCount() { return std::popcount(profiled_devices.load()); }

uint64_t npuprofAclCallBegin() {
  return is_reporting.load(std::memory_order_relaxed) ? MsprofSysCycleTime() : 0;
}

void npuprofAclCallEnd(NpuprofAclApi api, uint64_t begin) {
  if (begin == 0 || !is_reporting.load(std::memory_order_relaxed)) return;
  const MsprofApi call{.level = MSPROF_REPORT_ACL_LEVEL,
                       .type = api,
                       .threadId = thread_id(),
                       .beginTime = begin,
                       .endTime = MsprofSysCycleTime()};
  MsprofReportApi(1, &call);
}
