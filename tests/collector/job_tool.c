/* The older way to report, and the calls of another tool. */
#include "job.h"

/* OPTIONS */
void run_tagged(char** arguments) {
  uint8_t bytes[] = "payload";
  struct ReporterData data = {"a/tag", 0, 7, bytes};
  struct MsprofHashData text = {0, 3, bytes, 0};
  uint32_t most = 0;
  CHECK(MsprofReportData(MSPROF_MODULE_RUNTIME, MSPROF_REPORTER_INIT, NULL, 0) == 0);
  CHECK(MsprofReportData(6, MSPROF_REPORTER_INIT, NULL, 0) == ACL_ERROR_PROFILING_FAILURE);
  CHECK(MsprofReportData(MSPROF_MODULE_HCCL, MSPROF_REPORTER_HASH, &text, sizeof text) == 0);
  CHECK(strcmp(MsprofId2Str(text.hashId), "pay") == 0);
  CHECK(MsprofReportData(MSPROF_MODULE_HCCL, MSPROF_REPORTER_DATA_MAX_LEN, &most, 4) == 0);
  CHECK(most >= 320);
  CHECK(MsprofReportData(MSPROF_MODULE_HCCL, MSPROF_REPORTER_REPORT, &data, sizeof data) ==
        MSPROF_ERROR_UNINITIALIZE);
  CHECK(npuprofStart(arguments[0]) == 0);
  CHECK(MsprofReportData(MSPROF_MODULE_HCCL, MSPROF_REPORTER_REPORT, &data, 8) == MSPROF_ERROR);
  CHECK(MsprofReportData(MSPROF_MODULE_HCCL, MSPROF_REPORTER_REPORT, &data, sizeof data) == 0);
  strcpy(data.tag, "AICPU");
  CHECK(MsprofReportData(MSPROF_MODULE_DATA_PREPROCESS, MSPROF_REPORTER_REPORT, &data,
                         sizeof data) == 0);
  memset(data.tag, 'x', sizeof data.tag);
  CHECK(MsprofReportData(MSPROF_MODULE_HCCL, MSPROF_REPORTER_REPORT, &data, sizeof data) ==
        MSPROF_ERROR);
  CHECK(MsprofReportData(MSPROF_MODULE_RUNTIME, MSPROF_REPORTER_UNINIT, NULL, 0) == 0);
  CHECK(npuprofStop() == 0);
}

static int32_t take_api(uint32_t is_aging, const struct MsprofApi* api) {
  printf("api %u %lu\n", is_aging, api->itemId);
  return 0;
}

static int32_t take_event(uint32_t is_aging, const struct MsprofEvent* event) {
  printf("event %u %lu\n", is_aging, event->itemId);
  return 0;
}

static int32_t take_info(uint32_t is_aging, void* data, uint32_t length) {
  printf("info %u %u\n", is_aging, length);
  return data == NULL;
}

static int32_t take_type(uint16_t level, uint32_t type, const char* name, size_t length) {
  printf("type %u %u %.*s\n", level, type, (int)length, name);
  return 0;
}

static uint64_t take_text(const char* text, size_t length) {
  printf("text %.*s\n", (int)length, text);
  return 1;
}

static int8_t refuse_cycles(void) {
  printf("clock\n");
  return 0;
}

static int32_t take_device(void* data, uint32_t length) {
  const struct ProfSetDevPara* notice = data;
  CHECK(length == sizeof *notice);
  printf("device %u %d\n", notice->deviceId, notice->isOpen);
  return 0;
}

static int32_t print_turn(const char* module, const struct MsprofCommandHandle* command) {
  if (command->profSwitch == PROF_ACL_API_MASK) printf("%s %u\n", module, command->type);
  return 0;
}

static int32_t command_engine(uint32_t type, void* data, uint32_t length) {
  return type != PROF_CTRL_SWITCH || length == 0 || print_turn("engine", data);
}

static int32_t command_runtime(uint32_t type, void* data, uint32_t length) {
  return type != PROF_CTRL_SWITCH || length == 0 || print_turn("runtime", data);
}

static void register_tool(void) {
  void* const callbacks[] = {
      [PROFILE_REPORT_API_C_CALLBACK] = __extension__(void*) take_api,
      [PROFILE_REPORT_EVENT_C_CALLBACK] = __extension__(void*) take_event,
      [PROFILE_REPORT_COMPACT_CALLBACK] = __extension__(void*) take_info,
      [PROFILE_REPORT_ADDITIONAL_CALLBACK] = __extension__(void*) take_info,
      [PROFILE_REPORT_REG_TYPE_INFO_C_CALLBACK] = __extension__(void*) take_type,
      [PROFILE_REPORT_GET_HASH_ID_C_CALLBACK] = __extension__(void*) take_text,
      [PROFILE_HOST_FREQ_IS_ENABLE_C_CALLBACK] = __extension__(void*) refuse_cycles,
      [PROFILE_DEVICE_STATE_C_CALLBACK] = __extension__(void*) take_device};
  for (int32_t type = 0; type <= PROFILE_DEVICE_STATE_C_CALLBACK; ++type) {
    CHECK(MsprofRegisterProfileCallback(type, callbacks[type], sizeof(void*)) == 0);
  }
  CHECK(MsprofRegisterProfileCallback(17, callbacks[0], sizeof(void*)) == MSPROF_ERROR);
}

/* OPTIONS */
void run_tool(char** arguments) {
  static struct MsprofCommandHandle command = {.profSwitch = PROF_ACL_API_MASK,
                                               .type = PROF_COMMANDHANDLE_TYPE_START};
  struct MsprofApi api = {.itemId = 5};
  struct MsprofEvent event = {.itemId = 6};
  struct MsprofCompactInfo compact = {0};
  struct MsprofAdditionalInfo additional = {0};
  CHECK(MsprofNotifySetDevice(0, 3, true) == 0 && MsprofRegisterCallback(45, command_engine) == 0);
  register_tool();
  CHECK(profSetProfCommand(&command, 8) == MSPROF_ERROR);
  CHECK(profSetProfCommand(&command, sizeof command) == 0);
  CHECK(MsprofRegisterCallback(7, command_runtime) == 0);
  /* Its command comes from another thread, for which this call waits. */
  CHECK(npuprofCheckOptions(NULL) == 0);
  CHECK(MsprofRegTypeInfo(5000, 1, "own") == 0 && MsprofGetHashId("name", 4) != 1);
  CHECK(MsprofSysCycleTime() > 0);
  CHECK(MsprofReportApi(1, &api) == 0 && MsprofReportEvent(0, &event) == 0);
  CHECK(MsprofReportCompactInfo(1, &compact, sizeof compact) == 0);
  CHECK(MsprofReportAdditionalInfo(0, &additional, sizeof additional) == 0);
  CHECK(MsprofNotifySetDevice(0, 3, false) == 0);
  CHECK(profSetProfCommand(&command, sizeof command) == 0);
  command.type = PROF_COMMANDHANDLE_TYPE_STOP;
  CHECK(profSetProfCommand(&command, sizeof command) == 0);

  CHECK(npuprofStart(arguments[0]) == 0);
  CHECK(profSetProfCommand(&command, sizeof command) == MSPROF_ERROR);
  api.itemId = 7;
  CHECK(MsprofReportApi(1, &api) == 0 && npuprofStop() == 0);
  CHECK(MsprofRegisterProfileCallback(PROFILE_REPORT_API_C_CALLBACK, NULL, 0) == 0);
  CHECK(MsprofReportApi(1, &api) == MSPROF_ERROR_UNINITIALIZE);
}
