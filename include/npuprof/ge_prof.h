// The graph engine's C++ forms of the calls in acl_prof.h. Names and numbers are those of CANN's
// ge_prof.h, so a program includes either that or this.
#pragma once

#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
namespace ge {

using Status = uint32_t;
inline constexpr Status GE_PROF_SUCCESS = 0, GE_PROF_FAILED = 405091711;

enum ProfDataTypeConfig {
  kProfTaskTime = 0x2,
  kProfAiCoreMetrics = 0x4,
  kProfAicpu = 0x8,
  kProfL2cache = 0x10,
  kProfHccl = 0x20,
  kProfTrainingTrace = 0x40,
  kProfFwkScheduleL0 = 0x200,
  kProfTaskTimeL0 = 0x800,
  kProfTaskTimeL2 = 0x2000,
  kProfFwkScheduleL1 = 0x1000000
};

enum ProfilingAicoreMetrics {
  kAicoreArithmeticUtilization,
  kAicorePipeUtilization,
  kAicoreMemory,
  kAicoreMemoryL0,
  kAicoreResourceConflictRatio,
  kAicoreMemoryUB,
  kAicoreL2Cache,
  kAicorePipelineExecuteUtilization
};

struct ProfAicoreEvents;
struct aclgrphProfConfig;

Status aclgrphProfInit(const char* folder, uint32_t length);
Status aclgrphProfFinalize();
// `events` is not read. `switches` has ProfDataTypeConfig bits.
aclgrphProfConfig* aclgrphProfCreateConfig(uint32_t* devices, uint32_t count,
                                           ProfilingAicoreMetrics metrics, ProfAicoreEvents* events,
                                           uint64_t switches);
Status aclgrphProfDestroyConfig(aclgrphProfConfig* config);
Status aclgrphProfStart(aclgrphProfConfig* config);
Status aclgrphProfStop(aclgrphProfConfig* config);

}  // namespace ge
// NOLINTEND(readability-identifier-naming)
