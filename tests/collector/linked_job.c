/* A program that is linked with CANN's profiling library. It fails unless a capture is under way.
 */
#include <npuprof/msprof.h>

int main(void) { return MsprofGetPath()[0] == '\0'; }
