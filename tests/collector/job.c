/* usage: collector_job SCENARIO [ARGUMENT...] */
#include "job.h"

#include <time.h>

void in_threads(int count, void* (*work)(void*)) {
  pthread_t threads[count];
  for (intptr_t each = 0; each < count; ++each) {
    CHECK(pthread_create(&threads[each], NULL, work, (void*)each) == 0);
  }
  for (int each = 0; each < count; ++each) pthread_join(threads[each], NULL);
}

int64_t wall_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* The runtime's. */
__attribute__((visibility("default"))) int32_t rtProfilerTraceEx(uint64_t index, uint64_t model,
                                                                 uint16_t tag, void* stream) {
  printf("trace %lu %lx %u %s\n", index, model, tag, (const char*)stream);
  return 0;
}

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    void (*run)(char**);
  } scenarios[] = {
      {"engine", run_engine},
      {"callbacks", run_callbacks},
      {"aclprof", run_aclprof},
      {"acl-calls", run_acl_calls},
      {"reports", run_reports},
      {"tagged", run_tagged},
      {"tool", run_tool},
      {"marks", run_marks},
      {"injected", run_injected},
      {"ticker", run_ticker},
      {"flight", run_flight},
      {"threads", run_threads},
      {"forks", run_forks},
      {"full-disk", run_full_disk},
      {"stalled-disk", run_stalled_disk},
      {"numbered", run_numbered},
      {"boot", run_boot},
      {"device", run_device},
      {"stalled-write", run_stalled_write},
      {"framework", run_framework},
      {"graph", run_graph},
  };
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (size_t each = 0; count > 1 && each < sizeof scenarios / sizeof *scenarios; ++each) {
    if (strcmp(arguments[1], scenarios[each].name) != 0) continue;
    scenarios[each].run(arguments + 2);
    return 0;
  }
  return 2;
}
