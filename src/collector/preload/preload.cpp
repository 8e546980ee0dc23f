// What `npuprof record` preloads: it brings in the collector, times calls of the C library for
// host_sys=osrt, and ends the capture of a process that leaves through _exit.
//
// Every function here takes and gives integers or pointers, which x86-64 and AArch64 pass in the
// same registers, variadic or not. So one wrapper with six words serves all.
#include <dlfcn.h>
#include <npuprof/collector.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace {

using Word = intptr_t;
using Function = Word (*)(Word, Word, Word, Word, Word, Word);

// By its plain name, dlsym may give a condition variable's calls in their form of 2002.
Function find_next(Function& known, const char* name) {
  Function function = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (function != nullptr) return function;
  void* address = nullptr;
#ifdef __x86_64__
  if (__builtin_strncmp(name, "pthread_cond_", 13) == 0 && name[13] != 'c') {
    address = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
  }
#endif
  function = reinterpret_cast<Function>(address != nullptr ? address : dlsym(RTLD_NEXT, name));
  __atomic_store_n(&known, function, __ATOMIC_RELAXED);
  return function;
}

bool is_timing() { return __atomic_load_n(&npuprofCallState, __ATOMIC_RELAXED) != 0; }

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,readability-identifier-naming)
#define WRAPPER(symbol)                                                               \
  extern "C" Word wrap_##symbol(Word, Word, Word, Word, Word, Word) __asm__(#symbol); \
  Word wrap_##symbol(Word a, Word b, Word c, Word d, Word e, Word f)

// With `attempt`, only a call that has to wait is recorded.
#define TIMED(symbol, shown, is_of_threads, attempt) \
  WRAPPER(symbol) {                                  \
    static Function known;                           \
    const Function next = find_next(known, #symbol); \
    if (!is_timing()) return next(a, b, c, d, e, f); \
    attempt;                                         \
    const uint64_t begin = npuprofCallBegin();       \
    const Word result = next(a, b, c, d, e, f);      \
    npuprofCallEnd(shown, is_of_threads, begin);     \
    return result;                                   \
  }
#define SYSTEM_CALL_AS(symbol, shown) TIMED(symbol, #shown, false, (void)0)
#define SYSTEM_CALL(symbol) SYSTEM_CALL_AS(symbol, symbol)
#define THREAD_CALL(symbol) TIMED(symbol, #symbol, true, (void)0)
#define LOCK_CALL(symbol, try_symbol)                                                        \
  TIMED(symbol, #symbol, true, {                                                             \
    static Function try_known;                                                               \
    const auto code = static_cast<int>(find_next(try_known, #try_symbol)(a, b, c, d, e, f)); \
    if (code != EBUSY) return code;                                                          \
  })
// It is called after vfork and in signal handlers, where dlsym is not safe.
#define EXIT_CALL(symbol)                                     \
  extern "C" void wrap_##symbol(int status) __asm__(#symbol); \
  void wrap_##symbol(int status) {                            \
    npuprofBeforeExit();                                      \
    syscall(SYS_exit_group, status);                          \
  }

SYSTEM_CALL(read)
SYSTEM_CALL(readv)
SYSTEM_CALL(pread64)
SYSTEM_CALL_AS(pread, pread64)
SYSTEM_CALL(write)
SYSTEM_CALL(writev)
SYSTEM_CALL(pwrite64)
SYSTEM_CALL_AS(pwrite, pwrite64)
SYSTEM_CALL(open)
SYSTEM_CALL_AS(open64, open)
SYSTEM_CALL(openat)
SYSTEM_CALL_AS(openat64, openat)
SYSTEM_CALL(fsync)
SYSTEM_CALL(fdatasync)
SYSTEM_CALL(flock)
SYSTEM_CALL(ioctl)
SYSTEM_CALL(poll)
SYSTEM_CALL(ppoll)
SYSTEM_CALL(select)
SYSTEM_CALL(epoll_wait)
SYSTEM_CALL(accept)
SYSTEM_CALL(accept4)
SYSTEM_CALL(connect)
SYSTEM_CALL(send)
SYSTEM_CALL(sendto)
SYSTEM_CALL(sendmsg)
SYSTEM_CALL(recv)
SYSTEM_CALL(recvfrom)
SYSTEM_CALL(recvmsg)
SYSTEM_CALL(waitpid)
SYSTEM_CALL(wait4)
SYSTEM_CALL(nanosleep)
SYSTEM_CALL(clock_nanosleep)
SYSTEM_CALL_AS(usleep, nanosleep)
SYSTEM_CALL_AS(sleep, nanosleep)

THREAD_CALL(pthread_join)
THREAD_CALL(pthread_barrier_wait)
THREAD_CALL(pthread_cond_wait)
THREAD_CALL(pthread_cond_timedwait)
THREAD_CALL(pthread_cond_clockwait)
THREAD_CALL(sem_wait)
THREAD_CALL(sem_timedwait)
THREAD_CALL(sem_clockwait)
LOCK_CALL(pthread_mutex_lock, pthread_mutex_trylock)
LOCK_CALL(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock)
LOCK_CALL(pthread_rwlock_wrlock, pthread_rwlock_trywrlock)

EXIT_CALL(_exit)
EXIT_CALL(_Exit)

// The collector looks for it before it accepts osrt.
extern "C" void npuprofIsPreloaded() {}
// NOLINTEND(bugprone-macro-parentheses,readability-identifier-naming)
