/* The calls with which a program profiles itself. Names and numbers are those of CANN's
 * acl_prof.h, so a program includes either that or this. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(readability-identifier-naming) */
#ifdef __cplusplus
extern "C" {
#endif

typedef int aclError;
typedef void* aclrtStream;

enum {
  ACL_SUCCESS = 0,
  ACL_ERROR_INVALID_PARAM = 100000,
  ACL_ERROR_REPEAT_INITIALIZE = 100002,
  ACL_ERROR_INVALID_FILE = 100003,
  ACL_ERROR_INVALID_PROFILING_CONFIG = 100010,
  ACL_ERROR_INVALID_MODEL_ID = 100011,
  ACL_ERROR_PROF_ALREADY_RUN = 100042,
  ACL_ERROR_PROF_NOT_RUN = 100043,
  ACL_ERROR_PROF_REPEAT_SUBSCRIBE = 148046,
  ACL_ERROR_PROF_API_CONFLICT = 148047,
  ACL_ERROR_FEATURE_UNSUPPORTED = 200006,
  ACL_ERROR_PROFILING_FAILURE = 500005
};

#define ACL_PROF_ACL_API 0x1ULL
#define ACL_PROF_TASK_TIME 0x2ULL
#define ACL_PROF_AICORE_METRICS 0x4ULL
#define ACL_PROF_AICPU 0x8ULL
#define ACL_PROF_L2CACHE 0x10ULL
#define ACL_PROF_HCCL_TRACE 0x20ULL
#define ACL_PROF_TRAINING_TRACE 0x40ULL
#define ACL_PROF_MSPROFTX 0x80ULL
#define ACL_PROF_RUNTIME_API 0x100ULL
#define ACL_PROF_GE_API_L0 0x200ULL
#define ACL_PROF_TASK_TIME_L0 0x800ULL
#define ACL_PROF_TASK_MEMORY 0x1000ULL
#define ACL_PROF_TASK_TIME_L2 0x2000ULL
#define ACL_PROF_OP_ATTR 0x4000ULL
#define ACL_PROF_TASK_TIME_L3 0x8000ULL
#define ACL_PROF_GE_API_L1 0x1000000ULL
#define ACL_PROF_AICORE_SHAPE 0x800000000ULL

typedef enum {
  ACL_AICORE_ARITHMETIC_UTILIZATION,
  ACL_AICORE_PIPE_UTILIZATION,
  ACL_AICORE_MEMORY_BANDWIDTH,
  ACL_AICORE_L0B_AND_WIDTH,
  ACL_AICORE_RESOURCE_CONFLICT_RATIO,
  ACL_AICORE_MEMORY_UB,
  ACL_AICORE_L2_CACHE,
  ACL_AICORE_PIPE_EXECUTE_UTILIZATION,
  ACL_AICORE_MEMORY_ACCESS,
  ACL_AICORE_NONE = 0xFF
} aclprofAicoreMetrics;

typedef enum { ACL_STEP_START, ACL_STEP_END } aclprofStepTag;

typedef enum {
  ACL_SUBSCRIBE_OP,
  ACL_SUBSCRIBE_SUBGRAPH,  /* A task that is a graph of subtasks. */
  ACL_SUBSCRIBE_OP_THREAD, /* One of those subtasks. */
  ACL_SUBSCRIBE_NONE = 0xFF
} aclprofSubscribeOpFlag;

typedef enum { ACL_SUBSCRIBE_ATTRI_THREADID, ACL_SUBSCRIBE_ATTRI_NONE } aclprofSubscribeOpAttri;

typedef enum {
  ACL_PROF_STORAGE_LIMIT = 1,
  ACL_PROF_SYS_HARDWARE_MEM_FREQ = 3,
  ACL_PROF_LLC_MODE,
  ACL_PROF_SYS_IO_FREQ,
  ACL_PROF_SYS_INTERCONNECTION_FREQ,
  ACL_PROF_DVPP_FREQ,
  ACL_PROF_HOST_SYS,
  ACL_PROF_HOST_SYS_USAGE,
  ACL_PROF_HOST_SYS_USAGE_FREQ,
  ACL_PROF_LOW_POWER_FREQ,
  ACL_PROF_SYS_MEM_SERVICEFLOW,
  ACL_PROF_SYS_CPU_FREQ,
  ACL_PROF_OPTYPE,
  ACL_PROF_PATH = 16,
  ACL_PROF_ARGS_MAX
} aclprofConfigType;

typedef struct aclprofConfig aclprofConfig;
typedef struct aclprofAicoreEvents aclprofAicoreEvents;
typedef struct aclprofStepInfo aclprofStepInfo;
typedef struct aclprofSubscribeConfig aclprofSubscribeConfig;

#define ACL_PROF_EVENT_ATTR_VERSION 1
typedef enum { ACL_PROF_MESSAGE_TYPE_TENSOR_INFO } aclprofMessageType;

typedef struct aclprofTensor {
  uint32_t type, format, dataType, shapeDim;
  uint32_t shape[8];
} aclprofTensor;

typedef struct aclprofTensorInfo {
  uint64_t opNameId, opTypeId;
  uint32_t resv, tensorNum, kernelType, blockNums;
  void* stream;
  aclprofTensor* tensors;
} aclprofTensorInfo;

typedef struct aclprofEventAttributes {
  uint16_t version, size;
  uint32_t messageType;
  union {
    aclprofTensorInfo* tensorInfo;
  } message;
} aclprofEventAttributes;

/* CANN's form of this is a C++ class. The reserved words stand where it has pointers to virtual
 * functions. */
typedef struct NpuprofFeature {
  void* reserved;
  char name[64];
  void* also_reserved;
  char is_compatible[16], version[16], component[16], component_version[16], message[128];
} NpuprofFeature;

/* `*features` must be null, and then points to NpuprofFeature records that the collector owns. The
 * second call also lists what only this machine's chip has. */
aclError aclprofGetSupportedFeatures(size_t* count, void** features);
aclError aclprofGetSupportedFeaturesV2(size_t* count, void** features);

aclError aclprofInit(const char* folder, size_t length);
aclError aclprofFinalize(void);
aclError aclprofSetConfig(aclprofConfigType type, const char* value, size_t length);
/* `events` must be null. Devices are numbered as the program sees them, within
 * ASCEND_RT_VISIBLE_DEVICES. With no devices, those that the runtime has opened are recorded. */
aclprofConfig* aclprofCreateConfig(uint32_t* devices, uint32_t count, aclprofAicoreMetrics metrics,
                                   const aclprofAicoreEvents* events, uint64_t switches);
aclError aclprofDestroyConfig(const aclprofConfig* config);
/* Starts the devices and modules, but keeps no events until aclprofStart. */
aclError aclprofWarmup(const aclprofConfig* config);
/* A further start adds its devices to the capture, which ends with the last stop. */
aclError aclprofStart(const aclprofConfig* config);
aclError aclprofStop(const aclprofConfig* config);
/* Until aclprofFinalize, each device that the runtime opens joins the recording. */
aclError aclprofRegisterDeviceCallback(void);

aclprofStepInfo* aclprofCreateStepInfo(void);
void aclprofDestroyStepInfo(aclprofStepInfo* step);
aclError aclprofGetStepTimestamp(aclprofStepInfo* step, aclprofStepTag tag, aclrtStream stream);

/* A stamp's message has at most 155 bytes. */
void* aclprofCreateStamp(void);
void aclprofDestroyStamp(void* stamp);
aclError aclprofSetStampTraceMessage(void* stamp, const char* message, uint32_t length);
/* As with CANN, a capture has the category's number and the payload's type, but neither the
 * category's name nor the payload's value. */
aclError aclprofSetCategoryName(uint32_t category, const char* name);
aclError aclprofSetStampCategory(void* stamp, uint32_t category);
aclError aclprofSetStampPayload(void* stamp, int32_t type, void* value);
aclError aclprofMark(void* stamp);
aclError aclprofPush(void* stamp);
aclError aclprofPop(void);
aclError aclprofRangeStart(void* stamp, uint32_t* id);
aclError aclprofRangeStop(uint32_t id);
aclError aclprofMarkEx(const char* message, size_t length, aclrtStream stream);

/* Describes the operator whose kernel is launched between the two calls. */
uint64_t aclprofStr2Id(const char* text);
aclError aclprofRangePushEx(aclprofEventAttributes* attributes);
aclError aclprofRangePop(void);

/* A subscription writes no capture. Every 20 ms its descriptor gets the model, name, type, start
 * and end of each task that has run for one of the model's operators. Another thread reads the
 * descriptor, and gives what it gets to aclprofGetOpName and the like. Each run of the whole model
 * comes as "keypoint_op".
 *
 * It serves models with static shapes, whose operators are reported as they are loaded. It needs
 * the driver and no other recording in the process, and ends that of `npuprof record`. Counters are
 * refused, since no public call reads them from a description. Up to 64 MiB wait for a slow reader,
 * and unsubscribing gives up after 2 s without progress. npuprofLostEvents counts what is missed.
 * */

/* Give 1, ACL_AICORE_NONE, and the address of an int with a descriptor, such as a pipe's. The end
 * of the last subscription that uses the descriptor closes it, and sets that int to -1. */
aclprofSubscribeConfig* aclprofCreateSubscribeConfig(int8_t wants_times,
                                                     aclprofAicoreMetrics metrics, void* fd);
aclError aclprofDestroySubscribeConfig(const aclprofSubscribeConfig* config);
/* The descriptor gets a description of each run of the model's operators. */
aclError aclprofModelSubscribe(uint32_t model, const aclprofSubscribeConfig* config);
aclError aclprofModelUnSubscribe(uint32_t model);
/* The same for all models of a graph. Descriptions then have the graph's id. */
aclError aclgrphProfGraphSubscribe(uint32_t graph, const aclprofSubscribeConfig* config);
aclError aclgrphProfGraphUnSubscribe(uint32_t graph);

/* `info` holds whole descriptions. A text's size includes its zero. */
aclError aclprofGetOpDescSize(size_t* size);
aclError aclprofGetOpNum(const void* info, size_t length, uint32_t* count);
aclError aclprofGetOpTypeLen(const void* info, size_t length, uint32_t index, size_t* size);
aclError aclprofGetOpType(const void* info, size_t length, uint32_t index, char* type, size_t room);
aclError aclprofGetOpNameLen(const void* info, size_t length, uint32_t index, size_t* size);
aclError aclprofGetOpName(const void* info, size_t length, uint32_t index, char* name, size_t room);
/* Nanoseconds on the device's clock; 0 on an error. */
uint64_t aclprofGetOpStart(const void* info, size_t length, uint32_t index);
uint64_t aclprofGetOpEnd(const void* info, size_t length, uint32_t index);
uint64_t aclprofGetOpDuration(const void* info, size_t length, uint32_t index);
/* ACL_ERROR_INVALID_PARAM on an error. */
size_t aclprofGetModelId(const void* info, size_t length, uint32_t index);
size_t aclprofGetGraphId(const void* info, size_t length, uint32_t index);
aclprofSubscribeOpFlag aclprofGetOpFlag(const void* info, size_t length, uint32_t index);
/* Valid until the thread's next call; null on an error. */
const char* aclprofGetOpAttriValue(const void* info, size_t length, uint32_t index,
                                   aclprofSubscribeOpAttri attribute);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(readability-identifier-naming) */
