// What `perf trace` and `ltrace` print of the profiled process. They print signals and unfinished
// calls as well, so a line that is no call is not damage.
#include <algorithm>
#include <cmath>

#include "base/split.h"
#include "model/processor_rows.h"
#include "read/decode/samples/sampling.h"
#include "read/decode/samples/words.h"

namespace npuprof::inline read {
namespace {

// The vendor shows a system call if its name contains one of these.
constexpr std::string_view kShownCalls =
    "accept acct alarm bind bpf brk chroot connect copy_file_range creat dup epoll_ctl fallocate "
    "fcntl flock fork futex ioctl ioperm iopl kill listen membarrier mlock mmap mount move_pages "
    "mprotect mq_notify mq_receive mq_timedreceive mremap msgctl msgget msgrcv msgsnd munmap "
    "nanosleep nfsservctl open pause pipe pivot_root poll prctl ptrace read reboot recv "
    "rt_sigqueueinfo sched_yield seccomp select semctl semget semop semtimedop send shmat shmctl "
    "shmdt shmget shutdown sigaction sigsuspend socket splice swapoff swapon sync tee "
    "tgsigqueueinfo truncate unshare uselib vhangup wait write _sysctl";

// Each tool has a clock of its own. Like the vendor, we put its first line at the start of
// recording, and do so in floating-point microseconds.
class CallLog {
 public:
  explicit CallLog(Sampling& sampling)
      : clock_(sampling.clock), series_(sampling.samples.add<SystemCall>()) {}

  void see(double micros) {
    if (!gap_us_) gap_us_ = micros - static_cast<double>(clock_.start_uptime_ns()) / 1e3;
  }
  bool add(double micros, double duration_ns, uint32_t thread, std::string_view name) {
    constexpr double kLongestNs = 1e18;
    const double uptime_ns = (micros - gap_us_.value_or(0)) * 1e3;
    if (uptime_ns < 0 || uptime_ns > kLongestNs || duration_ns > kLongestNs) return false;
    const auto time_ns = clock_.of_uptime(static_cast<uint64_t>(std::llround(uptime_ns)));
    if (!time_ns) return false;
    series_.rows.push_back({*time_ns, std::llround(duration_ns), thread, series_.add_word(name)});
    return true;
  }
  void finish() { sort_by_time(series_.rows); }

 private:
  SampleClock& clock_;
  Series<SystemCall>& series_;
  std::optional<double> gap_us_;
};

std::string_view before(std::string_view text, char mark) {
  return text.substr(0, text.find(mark));
}

}  // namespace

// "1234.567 ( 0.012 ms): python/4243 futex(uaddr: 0x7f) = 0"; with one thread, no "python/4243".
void decode_system_calls(SourceReader& reader, Sampling& sampling) {
  const std::vector<std::string_view> shown = split(kShownCalls, ' ');
  absl::flat_hash_map<std::string, bool> is_shown;
  CallLog log(sampling);
  reader.for_each_line([&](std::string_view line) {
    Words words(line);
    const double millis = words.real("(");
    const double duration_ms = words.real("ms):");
    if (!words.is_sound()) return true;
    log.see(millis * 1e3);
    std::string_view head = before(words.rest(), '(');
    uint32_t thread = sampling.capture.machine.pid;
    if (const size_t slash = head.rfind('/'); slash != std::string_view::npos) {
      Words caller(head.substr(slash + 1));
      thread = caller.integer<uint32_t>();
      if (!caller.is_sound()) return true;
      head = caller.rest();
    }
    if (head.find(' ') != std::string_view::npos) return true;  // "... [continued]: futex()"
    const auto [entry, is_new] = is_shown.try_emplace(std::string(head));
    if (is_new) {
      entry->second = std::any_of(shown.begin(), shown.end(), [&](std::string_view part) {
        return head.find(part) != std::string_view::npos;
      });
    }
    return !entry->second || log.add(millis * 1e3, duration_ms * 1e6, thread, head);
  });
  log.finish();
}

// "[pid 4243] 1750000000.123456 libx.so->pthread_mutex_lock(0x7f) = 0 <0.000123>", or with
// "<... pthread_cond_wait resumed> )" for the call.
void decode_thread_calls(SourceReader& reader, Sampling& sampling) {
  CallLog log(sampling);
  reader.for_each_line([&](std::string_view line) {
    Words words(line);
    words.expect("[pid");
    const auto thread = words.integer<uint32_t>("]");
    const double seconds = words.real();
    std::string_view name = words.word();
    const size_t arrow = name.find("->");
    name = arrow == std::string_view::npos ? words.word() : before(name.substr(arrow + 2), '(');
    Words end(line.substr(line.rfind('<') + 1));
    const double duration_s = end.real(">");
    if (!words.is_sound() || !end.is_sound()) return true;
    log.see(seconds * 1e6);
    return name == "pthread_once" || log.add(seconds * 1e6, duration_s * 1e9, thread, name);
  });
  log.finish();
}

}  // namespace npuprof::inline read
