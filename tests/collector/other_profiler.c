/* Stands for CANN's own profiling library, which records nothing unless msprof has asked it to. */
#include <npuprof/msprof.h>

__attribute__((visibility("default"))) char* MsprofGetPath(void) {
  static char nothing[] = "";
  return nothing;
}
