/* The interface through which Ascend's runtime and graph engine report to a profiler. Names,
 * layouts and numbers are those of CANN's aprof_pub.h and prof_api.h, so a program includes either
 * those or this. Calls that return int32_t give an MsprofErrorCode.
 *
 * Modules are started in the order runtime, ACL, graph engine, and stopped in reverse. With a
 * driver, they are started for a device only once the runtime has opened it, and never without a
 * device, except by MSPROF_CTRL_INIT_PURE_CPU. A module that registers during a recording is called
 * from another thread. Calls that start or stop anything wait up to two seconds for that thread, so
 * commands keep their order.
 *
 * Of CANN's calls, MsprofSubscribeRawData and its opposite are missing, and ACL_PROF_API_STATS and
 * ACL_PROF_NTS_METRICS are refused. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(readability-identifier-naming) */
#ifdef __cplusplus
#define NPUPROF_PRESET(value) = value
extern "C" {
#else
#define NPUPROF_PRESET(value)
#endif

#define MSPROF_REPORT_DATA_MAGIC_NUM 0x5A5AU
#define MSPROF_EVENT_FLAG 0xFFFFFFFFFFFFFFFFULL
#define MSPROF_MAX_DEV_NUM 64
#define MSPROF_OPTIONS_DEF_LEN_MAX 2048U

#define MSPROF_REPORT_TX_LEVEL 20500U
#define MSPROF_REPORT_ACL_LEVEL 20000U
#define MSPROF_REPORT_MODEL_LEVEL 15000U
#define MSPROF_REPORT_NODE_LEVEL 10000U
#define MSPROF_REPORT_HCCL_NODE_LEVEL 5500U
#define MSPROF_REPORT_RUNTIME_LEVEL 5000U

#define MSPROF_REPORT_ACL_RUNTIME_BASE_TYPE 0x030000U
#define MSPROF_REPORT_MODEL_LOAD_TYPE 2U
#define MSPROF_REPORT_NODE_BASIC_INFO_TYPE 0U
#define MSPROF_REPORT_NODE_TENSOR_INFO_TYPE 1U
#define MSPROF_REPORT_NODE_CONTEXT_ID_INFO_TYPE 4U
#define MSPROF_REPORT_NODE_LAUNCH_TYPE 5U

/* The bits of profSwitch: what a module is asked to report. */
#define PROF_ACL_API_MASK 0x1ULL
#define PROF_TASK_TIME_L1_MASK 0x2ULL
#define PROF_AICORE_METRICS_MASK 0x4ULL
#define PROF_AICPU_TRACE_MASK 0x8ULL
#define PROF_L2CACHE_MASK 0x10ULL
#define PROF_HCCL_TRACE_MASK 0x20ULL
#define PROF_TRAINING_TRACE_MASK 0x40ULL
#define PROF_MSPROFTX_MASK 0x80ULL
#define PROF_RUNTIME_API_MASK 0x100ULL
#define PROF_GE_API_L0_MASK 0x200ULL
#define PROF_TASK_TSFW_MASK 0x400ULL
#define PROF_TASK_TIME_MASK 0x800ULL
#define PROF_TASK_MEMORY_MASK 0x1000ULL
#define PROF_TASK_TIME_L2_MASK 0x2000ULL
#define PROF_OP_ATTR_MASK 0x4000ULL
#define PROF_TASK_TIME_L3_MASK 0x8000ULL
#define PROF_INSTR_MASK 0x800000ULL
#define PROF_GE_API_L1_MASK 0x1000000ULL
#define PROF_RUNTIME_TRACE_MASK 0x4000000ULL
#define PROF_AIVECTORCORE_METRICS_MASK 0x20000000ULL
#define PROF_OP_DETAIL_MASK 0x80000000ULL
#define PROF_OP_MASK 0x200000000ULL
#define PROF_AICORE_SHAPE_MASK 0x800000000ULL
#define PROF_AICPU_MODEL_MASK 0x4000000000000000ULL
#define PROF_MODEL_LOAD_MASK 0x8000000000000000ULL

enum MsprofErrorCode {
  MSPROF_ERROR_NONE,
  MSPROF_ERROR_MEM_NOT_ENOUGH,
  MSPROF_ERROR_GET_ENV,
  MSPROF_ERROR_CONFIG_INVALID,
  MSPROF_ERROR_ACL_JSON_OFF,
  MSPROF_ERROR,
  MSPROF_ERROR_UNINITIALIZE
};

enum MsprofCtrlCallbackType {
  MSPROF_CTRL_INIT_ACL_ENV,    /* No data: the options are those of `npuprof record`. */
  MSPROF_CTRL_INIT_ACL_JSON,   /* The "profiler" object of acl.json, as text. */
  MSPROF_CTRL_INIT_GE_OPTIONS, /* An MsprofGeOptions. */
  MSPROF_CTRL_INIT_PURE_CPU = 5,
  MSPROF_CTRL_INIT_DYNA = 0xFF /* No data: recording may start later. */
};

enum ProfCtrlType { PROF_CTRL_INVALID, PROF_CTRL_SWITCH };

enum MsprofCommandHandleType {
  PROF_COMMANDHANDLE_TYPE_INIT,
  PROF_COMMANDHANDLE_TYPE_START,
  PROF_COMMANDHANDLE_TYPE_STOP,
  PROF_COMMANDHANDLE_TYPE_FINALIZE
};

/* What a tool may register. Those without a signature are older forms, which tools register beside
 * the newer ones; as with CANN's collector, they are never called. */
enum ProfileCallbackType {
  PROFILE_CTRL_CALLBACK,
  PROFILE_DEVICE_STATE_CALLBACK,
  PROFILE_REPORT_API_CALLBACK,
  PROFILE_REPORT_EVENT_CALLBACK,
  PROFILE_REPORT_COMPACT_CALLBACK,    /* As MsprofReportCompactInfo. */
  PROFILE_REPORT_ADDITIONAL_CALLBACK, /* As MsprofReportAdditionalInfo. */
  PROFILE_REPORT_REG_TYPE_INFO_CALLBACK,
  PROFILE_REPORT_GET_HASH_ID_CALLBACK,
  PROFILE_HOST_FREQ_IS_ENABLE_CALLBACK,
  PROFILE_REPORT_API_C_CALLBACK,           /* As MsprofReportApi. */
  PROFILE_REPORT_EVENT_C_CALLBACK,         /* As MsprofReportEvent. */
  PROFILE_REPORT_REG_TYPE_INFO_C_CALLBACK, /* As MsprofRegTypeInfo, then the name's size_t. */
  PROFILE_REPORT_GET_HASH_ID_C_CALLBACK,   /* As MsprofGetHashId. */
  PROFILE_HOST_FREQ_IS_ENABLE_C_CALLBACK,  /* int8_t (void): whether times are the CPU's cycles. */
  PROFILE_REPORT_REG_DATA_FORMAT_CALLBACK,
  PROFILE_REPORT_REG_DATA_FORMAT_C_CALLBACK,
  PROFILE_DEVICE_STATE_C_CALLBACK /* int32_t (void*, uint32_t), with a ProfSetDevPara. */
};

struct ProfSetDevPara {
  uint32_t chipId, deviceId;
  bool isOpen;
};

enum MsprofReporterModuleId {
  MSPROF_MODULE_DATA_PREPROCESS,
  MSPROF_MODULE_HCCL,
  MSPROF_MODULE_ACL,
  MSPROF_MODULE_FRAMEWORK,
  MSPROF_MODULE_RUNTIME,
  MSPROF_MODULE_MSPROF
};

enum MsprofReporterCallbackType {
  MSPROF_REPORTER_REPORT, /* A ReporterData. */
  MSPROF_REPORTER_INIT,
  MSPROF_REPORTER_UNINIT,
  MSPROF_REPORTER_DATA_MAX_LEN, /* Sets a uint32_t. */
  MSPROF_REPORTER_HASH          /* Sets the hashId of an MsprofHashData. */
};

struct ReporterData {
  char tag[64]; /* Part of the file's name. */
  int32_t deviceId;
  size_t dataLen;
  uint8_t* data;
};

struct MsprofHashData {
  int32_t deviceId;
  size_t dataLen;
  uint8_t* data;
  uint64_t hashId;
};

struct MsprofCommandHandleParams {
  uint32_t pathLen;
  uint32_t storageLimit; /* In MB. */
  uint32_t profDataLen;
  char path[1024];
  char profData[4096]; /* The options, as JSON. */
};

/* What a control callback gets with PROF_CTRL_SWITCH. */
struct MsprofCommandHandle {
  uint64_t profSwitch, profSwitchHi;
  uint32_t devNums;
  uint32_t devIdList[MSPROF_MAX_DEV_NUM];
  uint32_t modelId;
  uint32_t type; /* An MsprofCommandHandleType. */
  uint32_t cacheFlag;
  struct MsprofCommandHandleParams params;
};

struct MsprofGeOptions {
  char jobId[MSPROF_OPTIONS_DEF_LEN_MAX];
  char options[MSPROF_OPTIONS_DEF_LEN_MAX];
};

/* For MsprofStart and MsprofStop. */
struct MsprofConfig {
  uint64_t profSwitch, profSwitchHi;
  uint32_t devNums;
  uint32_t devIdList[MSPROF_MAX_DEV_NUM + 1];
  uint32_t modelId, type, cacheFlag, storageLimit, metrics;
  uintptr_t fd;
  char dumpPath[1024];
  char sampleConfig[4096];
};

#pragma pack(push, 1)
struct MsprofNodeBasicInfo {
  uint64_t opName;
  uint32_t taskType;
  uint64_t opType;
  uint32_t blockDim, opFlag;
};

struct MsrofTensorData { /* Spelt as in CANN. */
  uint32_t tensorType, format, dataType;
  uint32_t shape[8];
};

struct MsprofTensorInfo {
  uint64_t opName;
  uint32_t tensorNum;
  struct MsrofTensorData tensorData[5];
};

struct MsprofContextIdInfo {
  uint64_t opName;
  uint32_t ctxIdNum;
  uint32_t ctxIds[55];
};
#pragma pack(pop)

struct MsprofRuntimeTrack {
  uint16_t deviceId, streamId;
  uint32_t taskId;
  uint64_t taskType, kernelName;
  uint8_t extInfo[16];
};

/* Times come from MsprofSysCycleTime, and names from MsprofGetHashId. */
struct MsprofApi {
  uint16_t magicNumber NPUPROF_PRESET(MSPROF_REPORT_DATA_MAGIC_NUM);
  uint16_t level;
  uint32_t type, threadId, reserve;
  uint64_t beginTime, endTime, itemId;
};

struct MsprofEvent {
  uint16_t magicNumber NPUPROF_PRESET(MSPROF_REPORT_DATA_MAGIC_NUM);
  uint16_t level;
  uint32_t type, threadId, requestId;
  uint64_t timeStamp;
  uint64_t eventFlag NPUPROF_PRESET(MSPROF_EVENT_FLAG);
  uint64_t itemId;
};

struct MsprofCompactInfo {
  uint16_t magicNumber NPUPROF_PRESET(MSPROF_REPORT_DATA_MAGIC_NUM);
  uint16_t level;
  uint32_t type, threadId, dataLen;
  uint64_t timeStamp;
  union {
    uint8_t info[40];
    struct MsprofRuntimeTrack runtimeTrack;
    struct MsprofNodeBasicInfo nodeBasicInfo;
  } data;
};

struct MsprofAdditionalInfo {
  uint16_t magicNumber NPUPROF_PRESET(MSPROF_REPORT_DATA_MAGIC_NUM);
  uint16_t level;
  uint32_t type, threadId, dataLen;
  uint64_t timeStamp;
  uint8_t data[232];
};

typedef int32_t (*ProfCommandHandle)(uint32_t type, void* data, uint32_t length);

int32_t MsprofInit(uint32_t data_type, void* data, uint32_t length);
int32_t MsprofFinalize(void);
/* `data` is an MsprofConfig. */
int32_t MsprofStart(uint32_t data_type, const void* data, uint32_t length);
int32_t MsprofStop(uint32_t data_type, const void* data, uint32_t length);
/* As aclprofSetConfig. */
int32_t MsprofSetConfig(uint32_t type, const char* value, size_t length);
/* A module that registers during a recording is told of it from another thread. */
int32_t MsprofRegisterCallback(uint32_t module, ProfCommandHandle handle);
int32_t MsprofNotifySetDevice(uint32_t chip, uint32_t device, bool is_open);
int32_t MsprofSetDeviceIdByGeModelIdx(uint32_t model, uint32_t device);
int32_t MsprofUnsetDeviceIdByGeModelIdx(uint32_t model, uint32_t device);
/* The folder of the capture under way, or "". It is valid until the thread's next call. */
char* MsprofGetPath(void);
int32_t profSetStepInfo(uint64_t index, uint16_t tag, void* stream);

/* For another tool, which then gets the modules' reports, names and device notices, whether or not
 * the collector records them too. A null callback ends the calls. */
int32_t MsprofRegisterProfileCallback(int32_t type, void* callback, uint32_t length);
/* Gives the modules an MsprofCommandHandle. It is refused during a recording. */
int32_t profSetProfCommand(void* command, uint32_t length);

/* These never block. A storage limit drops only records with `is_aging`. */
int32_t MsprofReportApi(uint32_t is_aging, const struct MsprofApi* api);
int32_t MsprofReportEvent(uint32_t is_aging, const struct MsprofEvent* event);
int32_t MsprofReportCompactInfo(uint32_t is_aging, void* data, uint32_t length);
/* An MsprofAdditionalInfo, or its first 24 bytes and then `dataLen` more. */
int32_t MsprofReportAdditionalInfo(uint32_t is_aging, void* data, uint32_t length);
int32_t MsprofReportBatchAdditionalInfo(uint32_t is_aging, void* data, uint32_t length);
/* The older way to report. `request` is an MsprofReporterCallbackType. The bytes go to a file that
 * is named by module and tag, such as DATA_PREPROCESS.AICPU. */
int32_t MsprofReportData(uint32_t module, uint32_t request, void* data, uint32_t length);
size_t MsprofGetBatchReportMaxSize(uint32_t type);
uint64_t MsprofSysCycleTime(void);
/* Whether those times are the CPU's cycles, and not nanoseconds. */
bool MsprofHostFreqIsEnable(void);
/* Whether the option "optype" names this type of operator. `type` must be 0. */
bool MsprofCheckOpSwitch(uint32_t type, const char* op, size_t length);

/* The name of a compact or additional type is also that of its file. */
int32_t MsprofRegTypeInfo(uint16_t level, uint32_t type, const char* name);
int32_t MsprofRegDataFormat(uint16_t level, uint32_t type, const char* format);
uint64_t MsprofGetHashId(const char* text, size_t length);
uint64_t MsprofStr2Id(const char* text, size_t length);
char* MsprofId2Str(uint64_t id);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(readability-identifier-naming) */
