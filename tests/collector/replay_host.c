/* usage: replay_host OPTIONS FILE...
 * Records a capture anew. With empty options, starting is left to `npuprof record`. */
#include <npuprof/msprof.h>
#include <string.h>

#include "check.h"
#include "replay.h"

int main(int count, char** arguments) {
  static struct MsprofGeOptions options;
  CHECK(count > 2 && strlen(arguments[1]) < sizeof options.options);
  strcpy(options.options, arguments[1]);
  if (options.options[0] == '\0' && getenv("NPUPROF_RECORD_OPTIONS") == NULL) return 0;
  if (options.options[0] != '\0') {
    CHECK(MsprofInit(MSPROF_CTRL_INIT_GE_OPTIONS, &options, sizeof options) == 0);
  }
  CHECK(MsprofNotifySetDevice(0, 0, true) == 0);
  replay(arguments + 2);
  CHECK(MsprofNotifySetDevice(0, 0, false) == 0);
  return MsprofFinalize();
}
