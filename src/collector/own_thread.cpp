#include "collector/own_thread.h"

#include <pthread.h>

#include <csignal>

#include "collector/buffers.h"
#include "collector/failure.h"

namespace npuprof::collector {

std::thread start_own_thread(const char* name, std::function<void()> work) {
  struct SignalsBlocked {
    sigset_t before{};
    SignalsBlocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const inherited;
  return std::thread([name, work = std::move(work)] {
    thread_buffer.is_collectors = true;
    pthread_setname_np(pthread_self(), name);
    guarded(kMsprofCodes, work);
  });
}

}  // namespace npuprof::collector
