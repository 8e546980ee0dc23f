/* A runtime that behaves as Ascend's, and the programs that use it.
 *
 * It boots on its first use, and registers its callback in the middle of that. Whoever asks for the
 * runtime meanwhile spins until the boot has ended, and the callback does ask for it. */
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "job.h"

enum { kRuntimeModule = 7, kEngineModule = 45 };
enum Stage { kNotBooted, kBooting, kBooted };

static _Atomic enum Stage stage;
static atomic_bool is_reporting;

static int32_t follow_command(uint32_t type, void* data, uint32_t length);

static void need_runtime(void) {
  enum Stage expected = kNotBooted;
  if (atomic_compare_exchange_strong(&stage, &expected, kBooting)) {
    CHECK(MsprofRegisterCallback(kRuntimeModule, follow_command) == 0);
    /* The callback may well come before the boot has ended. */
    usleep(20000);
    stage = kBooted;
  }
  while (stage != kBooted) sched_yield();
}

static void show_command(const char* module, const struct MsprofCommandHandle* command) {
  static const char* const kNames[] = {"init", "start", "stop", "finalize"};
  flockfile(stdout);
  printf("%s %s", module, kNames[command->type]);
  for (uint32_t each = 0; each < command->devNums; ++each) printf(" %u", command->devIdList[each]);
  if (command->type == PROF_COMMANDHANDLE_TYPE_START) {
    printf(" switches %lx %lx", command->profSwitch, command->profSwitchHi);
  }
  printf("\n");
  funlockfile(stdout);
}

static int32_t follow_command(uint32_t type, void* data, uint32_t length) {
  const struct MsprofCommandHandle* command = data;
  CHECK(type == PROF_CTRL_SWITCH && length == sizeof *command);
  need_runtime();
  show_command("runtime", command);
  is_reporting = command->type == PROF_COMMANDHANDLE_TYPE_START;
  return 0;
}

static int32_t follow_as_engine(uint32_t type, void* data, uint32_t length) {
  show_command("engine", data);
  return type != PROF_CTRL_SWITCH || length == 0;
}

/* The program sees one device, which is the machine's JOB_DEVICE. */
__attribute__((visibility("default"))) int32_t rtGetVisibleDeviceIdByLogicDeviceId(
    int32_t programs_device, int32_t* device) {
  const char* chosen = getenv("JOB_DEVICE");
  *device = chosen == NULL ? 0 : atoi(chosen);
  return programs_device != 0;
}

static void set_device(bool is_open) {
  int32_t device = 0;
  need_runtime();
  CHECK(rtGetVisibleDeviceIdByLogicDeviceId(0, &device) == 0);
  CHECK(MsprofNotifySetDevice(0, device, is_open) == 0);
}

/* As the runtime does, it reports only once it has been told to. */
static void report_item(uint64_t item) {
  const struct MsprofApi call = {0, MSPROF_REPORT_ACL_LEVEL, NPUPROF_aclrtFree,    1,
                                 0, MsprofSysCycleTime(),    MsprofSysCycleTime(), item};
  if (is_reporting) CHECK(MsprofReportApi(1, &call) == 0);
}

/* [fork] */
void run_boot(char** arguments) {
  const pid_t child = arguments[0] == NULL ? 0 : fork();
  if (child != 0) {
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return;
  }
  alarm(20); /* A hang must not outlast the test. */
  set_device(true);
  report_item(1);
  set_device(false);
}

/* OPTIONS [MILLISECONDS [OPERATOR_TYPE...]]. The runtime boots during the recording. */
void run_device(char** arguments) {
  alarm(20);
  CHECK(MsprofRegisterCallback(kEngineModule, follow_as_engine) == 0);
  CHECK(npuprofStart(arguments[0]) == 0);
  set_device(true);
  report_item(1);
  if (arguments[1] != NULL) {
    usleep(atoi(arguments[1]) * 1000);
    for (char** type = arguments + 2; *type != NULL; ++type) {
      printf("chosen %s %d\n", *type, MsprofCheckOpSwitch(0, *type, strlen(*type)));
    }
  }
  CHECK(npuprofStop() == 0);
}

/* OPTIONS. The writer hangs for two seconds, in opening a pipe that has the name of a slice. */
void run_stalled_write(char** arguments) {
  char path[4200];
  CHECK(npuprofStart(arguments[0]) == 0);
  set_device(true);
  snprintf(path, sizeof path, "%s/host/data/unaging.api_event.data.slice_0", MsprofGetPath());
  const struct MsprofApi call = {.level = MSPROF_REPORT_ACL_LEVEL, .type = NPUPROF_aclrtFree};
  CHECK(mkfifo(path, 0600) == 0 && MsprofReportApi(0, &call) == 0);
  sleep(2);
  const int reader = open(path, O_RDONLY | O_NONBLOCK);
  CHECK(unlink(path) == 0 && npuprofStop() == 0);
  close(reader);
}

static void print_features(aclError (*list)(size_t*, void**)) {
  size_t count = 0;
  void* features = NULL;
  CHECK(list(&count, &features) == 0 && list(&count, &features) == ACL_ERROR_INVALID_PARAM);
  /* Read as torch_npu lays its class out. */
  printf("features");
  for (size_t each = 0; each < count; ++each) {
    const char* record = (const char*)features + 272 * each;
    printf(" %s/%s/%s", record + 8, record + 96, record + 112);
  }
  printf("\n");
}

/* FOLDER. The calls of torch_npu's profiler, in its order. */
void run_framework(char** arguments) {
  uint32_t device = 0, unseen_device = 1;
  const uint64_t switches = ACL_PROF_ACL_API | ACL_PROF_TASK_TIME_L0 | ACL_PROF_MSPROFTX;
  set_device(true);
  CHECK(MsprofHostFreqIsEnable());
  CHECK(aclprofInit(arguments[0], strlen(arguments[0])) == 0);
  print_features(aclprofGetSupportedFeatures);
  print_features(aclprofGetSupportedFeaturesV2);
  CHECK(aclprofCreateConfig(&unseen_device, 1, ACL_AICORE_NONE, NULL, switches) == NULL);
  aclprofConfig* config = aclprofCreateConfig(&device, 1, ACL_AICORE_NONE, NULL, switches);
  CHECK(aclprofWarmup(config) == 0 && is_reporting);
  report_item(1);
  CHECK(aclprofStart(config) == 0 && aclprofWarmup(config) == ACL_ERROR_PROF_API_CONFLICT);
  report_item(2);

  void* stamp = aclprofCreateStamp();
  uint64_t payload = 9;
  CHECK(aclprofSetCategoryName(6, "mine") == 0 && aclprofSetStampCategory(stamp, 6) == 0);
  CHECK(aclprofSetStampCategory(NULL, 6) == ACL_ERROR_INVALID_PARAM);
  CHECK(aclprofSetStampPayload(stamp, 3, &payload) == 0 && aclprofMark(stamp) == 0);
  aclprofDestroyStamp(stamp);

  CHECK(MsprofNotifySetDevice(0, 8, true) == 0 && aclprofRegisterDeviceCallback() == 0);
  CHECK(MsprofNotifySetDevice(0, 9, true) == 0);
  CHECK(aclprofStop(config) == 0 && aclprofDestroyConfig(config) == 0 && aclprofFinalize() == 0);
}
