// The graph engine's C++ calls.
#include <npuprof/ge_prof.h>

#include "job.h"

// FOLDER
void run_graph(char** arguments) {
  uint32_t device = 0;
  ge::aclgrphProfConfig* config = ge::aclgrphProfCreateConfig(
      &device, 1, ge::kAicoreMemoryL0, nullptr, ge::kProfTaskTime | ge::kProfAiCoreMetrics);
  CHECK(ge::aclgrphProfStart(config) == ge::GE_PROF_FAILED);
  CHECK(ge::aclgrphProfInit(arguments[0], strlen(arguments[0])) == ge::GE_PROF_SUCCESS);
  CHECK(ge::aclgrphProfStart(config) == ge::GE_PROF_SUCCESS);
  CHECK(ge::aclgrphProfStop(config) == ge::GE_PROF_SUCCESS);
  CHECK(ge::aclgrphProfDestroyConfig(config) == ge::GE_PROF_SUCCESS);
  CHECK(ge::aclgrphProfFinalize() == ge::GE_PROF_SUCCESS);
}
