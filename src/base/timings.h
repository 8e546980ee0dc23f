// The wall and processor time of each pass, for --timings. With more threads than cores, the time
// of a pass's busiest thread tells how much of it is serial.
#pragma once

#include <cstdint>
#include <string>

namespace npuprof::inline base {

void start_timings();
// A table of the passes in the order of their start, with a last row for the whole run.
std::string describe_timings();

// Measures from its construction to its end, and does nothing unless timings were started. Passes
// with one name add up. Processor time is the whole process's, so a pass that begins while another
// runs is left to that one.
class TimedPass {
 public:
  explicit TimedPass(const char* name) { begin(name); }
  TimedPass(const TimedPass&) = delete;
  TimedPass& operator=(const TimedPass&) = delete;
  ~TimedPass() { end(); }

  void next(const char* name) {
    end();
    begin(name);
  }

 private:
  void begin(const char* name);
  void end();

  const char* name_ = nullptr;
  int64_t wall_ns_ = 0, processor_ns_ = 0;
};

}  // namespace npuprof::inline base
