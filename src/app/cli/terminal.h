#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/progress.h"
#include "model/health.h"

namespace npuprof::inline app {

// One line on standard error, as "npuprof: KIND: MESSAGE".
void tell(std::string_view kind, std::string_view message);

void tell_finding(const std::string& whole_path, const Finding& finding);
void tell_unreadable(const std::vector<Phrase>& folders);

// Shows a stage's progress while it lives, if standard error is a terminal and the stage is slow.
class ProgressBar {
 public:
  // A bar without a label is never drawn.
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  Progress& progress() { return progress_; }
  // Takes the bar off the screen for a step that prints, and counts that step as done.
  void advance_after(const std::function<void()>& print);

 private:
  void draw_until_done();
  void erase();

  std::string label_;
  Progress progress_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_done_ = false, is_on_screen_ = false;
  std::thread painter_;
};

}  // namespace npuprof::inline app
