/* usage: replay_subscriber READER MODEL FILE...
 * Subscribes to a model of a replayed capture, and prints what its pipe gets. The reader is
 * "prompt", "stalled" until the subscription has ended, or "gone". With "graph" it is prompt, and
 * MODEL is the id of a graph. */
#include <fcntl.h>
#include <npuprof/acl_prof.h>
#include <npuprof/collector.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "replay.h"

enum { kIdleModel = 1000, kModelWithoutDevice };

static char** files;
static int ends[2];
static bool is_graph;

/* The graph engine reports its loaded models as recording starts. */
static int32_t report_models(uint32_t type, void* data, uint32_t length) {
  const struct MsprofCommandHandle* command = data;
  CHECK(type == PROF_CTRL_SWITCH && length == sizeof *command);
  CHECK((command->profSwitch & PROF_OP_DETAIL_MASK) != 0);
  if (command->type == PROF_COMMANDHANDLE_TYPE_START && command->devIdList[0] == 0) replay(files);
  return 0;
}

static void print_description(const char* info, size_t length, uint32_t index) {
  char name[512], type[512];
  size_t name_size = 0, type_size = 0;
  CHECK(aclprofGetOpNameLen(info, length, index, &name_size) == 0 && name_size < sizeof name);
  CHECK(aclprofGetOpTypeLen(info, length, index, &type_size) == 0 && type_size < sizeof type);
  CHECK(aclprofGetOpName(info, length, index, name, name_size - 1) == ACL_ERROR_INVALID_PARAM);
  CHECK(aclprofGetOpName(info, length, index, name, name_size) == 0);
  CHECK(aclprofGetOpType(info, length, index, type, type_size) == 0);
  const uint64_t start = aclprofGetOpStart(info, length, index);
  const uint64_t duration = aclprofGetOpDuration(info, length, index);
  CHECK(aclprofGetOpEnd(info, length, index) == start + duration);
  const aclprofSubscribeOpFlag flag = aclprofGetOpFlag(info, length, index);
  const char* thread =
      flag == ACL_SUBSCRIBE_OP_THREAD
          ? aclprofGetOpAttriValue(info, length, index, ACL_SUBSCRIBE_ATTRI_THREADID)
          : "-";
  printf("run %zu %s %s %lu %lu %d %s\n",
         (is_graph ? aclprofGetGraphId : aclprofGetModelId)(info, length, index), name, type, start,
         duration, flag, thread);
}

static void* read_descriptions(void* unused) {
  size_t size = 0;
  CHECK(aclprofGetOpDescSize(&size) == 0);
  char info[size * 10];
  for (ssize_t length = 0; (length = read(ends[0], info, sizeof info)) > 0;) {
    uint32_t count = 0;
    CHECK(aclprofGetOpNum(info, length, &count) == 0 && count == length / size);
    for (uint32_t index = 0; index < count; ++index) print_description(info, length, index);
  }
  return unused;
}

static void give_wrong_descriptions(void) {
  size_t size = 0;
  CHECK(aclprofGetOpDescSize(NULL) == ACL_ERROR_INVALID_PARAM && aclprofGetOpDescSize(&size) == 0);
  char zeros[256] = {0};
  uint32_t count = 0;
  CHECK(aclprofGetOpNum(zeros, size - 1, &count) == ACL_ERROR_INVALID_PARAM);
  CHECK(aclprofGetOpNum(zeros, size, &count) == ACL_ERROR_INVALID_PARAM);
  CHECK(aclprofGetOpStart(zeros, size, UINT32_MAX) == 0);
  CHECK(aclprofGetOpFlag(NULL, size, 0) == ACL_SUBSCRIBE_NONE);
  CHECK(aclprofGetModelId(zeros, size, 0) == ACL_ERROR_INVALID_PARAM);
}

static aclError subscribe(uint32_t model, int8_t times, aclprofAicoreMetrics metrics, int* end) {
  aclprofSubscribeConfig* config = aclprofCreateSubscribeConfig(times, metrics, end);
  const aclError code =
      (is_graph ? aclgrphProfGraphSubscribe : aclprofModelSubscribe)(model, config);
  CHECK(aclprofDestroySubscribeConfig(config) == 0);
  return code;
}

static void subscribe_wrongly(uint32_t model) {
  CHECK(aclprofCreateSubscribeConfig(1, ACL_AICORE_NONE, NULL) == NULL);
  CHECK(aclprofModelSubscribe(model, NULL) == ACL_ERROR_INVALID_PARAM);
  CHECK(subscribe(999, 1, ACL_AICORE_NONE, &ends[1]) == ACL_ERROR_INVALID_MODEL_ID);
  CHECK(subscribe(model, 0, ACL_AICORE_NONE, &ends[1]) == ACL_ERROR_INVALID_PARAM);
  CHECK(subscribe(model, 1, ACL_AICORE_NONE, &ends[0]) == ACL_ERROR_INVALID_PARAM);
  CHECK(subscribe(model, 1, ACL_AICORE_L2_CACHE, &ends[1]) == ACL_ERROR_INVALID_PROFILING_CONFIG);
  CHECK(aclprofModelUnSubscribe(model) == ACL_ERROR_INVALID_MODEL_ID);
  CHECK(aclprofInit(".", 1) == 0);
  CHECK(subscribe(model, 1, ACL_AICORE_NONE, &ends[1]) == ACL_ERROR_PROF_API_CONFLICT);
  CHECK(aclprofFinalize() == 0);
}

int main(int count, char** arguments) {
  CHECK(count > 3 && pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, 1) > 0);
  const char* reader = arguments[1];
  const uint32_t model = atoi(arguments[2]);
  is_graph = strcmp(reader, "graph") == 0;
  files = arguments + 3;
  CHECK(MsprofRegisterCallback(45, report_models) == 0);
  CHECK(MsprofSetDeviceIdByGeModelIdx(model, 0) == 0);
  CHECK(MsprofSetDeviceIdByGeModelIdx(kIdleModel, 0) == 0);
  CHECK(MsprofSetDeviceIdByGeModelIdx(kModelWithoutDevice, 1) == 0);
  give_wrong_descriptions();
  subscribe_wrongly(model);

  pthread_t thread;
  const bool is_prompt = is_graph || strcmp(reader, "prompt") == 0;
  if (is_prompt) CHECK(pthread_create(&thread, NULL, read_descriptions, NULL) == 0);
  if (strcmp(reader, "gone") == 0) close(ends[0]);
  CHECK(subscribe(model, 1, ACL_AICORE_NONE, &ends[1]) == 0);
  CHECK(subscribe(model, 1, ACL_AICORE_NONE, &ends[1]) == ACL_ERROR_PROF_REPEAT_SUBSCRIBE);
  CHECK(subscribe(kModelWithoutDevice, 1, ACL_AICORE_NONE, &ends[1]) ==
        ACL_ERROR_PROFILING_FAILURE);
  CHECK(aclprofInit(".", 1) == ACL_ERROR_PROF_API_CONFLICT);
  /* The pipe stays open for the other model. */
  CHECK(subscribe(kIdleModel, 1, ACL_AICORE_NONE, &ends[1]) == 0);
  CHECK(aclprofModelUnSubscribe(kIdleModel) == 0 && ends[1] >= 0);
  CHECK((is_graph ? aclgrphProfGraphUnSubscribe : aclprofModelUnSubscribe)(model) == 0 &&
        ends[1] == -1);
  if (is_prompt) pthread_join(thread, NULL);
  if (strcmp(reader, "stalled") == 0) read_descriptions(NULL);
  printf("lost %lu\n", npuprofLostEvents());
  return 0;
}
