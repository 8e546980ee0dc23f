#include "app/cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <utility>

#include "base/strings.h"
#include "base/threads.h"

namespace npuprof::inline app {
namespace {

constexpr std::chrono::milliseconds kRedrawEvery(150);
constexpr int kBarWidth = 30;

// Not fmt::print, which throws: with standard error gone, there is nobody left to tell.
void write_to_stderr(const std::string& text) { (void)std::fputs(text.c_str(), stderr); }

}  // namespace

void tell(std::string_view kind, std::string_view message) {
  write_to_stderr(fmt::format("npuprof: {}: {}\n", kind, printable(message)));
}

void tell_finding(const std::string& whole_path, const Finding& finding) {
  tell(finding.is_loss ? "damage" : "note",
       fmt::format("{}: {}; {}", whole_path, finding.cause.english(), finding.effect.english()));
}

void tell_unreadable(const std::vector<Phrase>& folders) {
  for (const Phrase& folder : folders)
    tell("damage", folder.english() + "; any capture in it is left out");
}

ProgressBar::ProgressBar(std::string label) : label_(std::move(label)) {
  if (!label_.empty() && isatty(STDERR_FILENO) != 0)
    painter_ = try_start_thread([this] { draw_until_done(); });
}

ProgressBar::~ProgressBar() {
  if (!painter_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_done_ = true;
  }
  wake_.notify_one();
  painter_.join();
}

void ProgressBar::draw_until_done() {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, kRedrawEvery, [this] { return is_done_; })) {
    const double fraction = progress_.fraction();
    const std::string bar(static_cast<size_t>(fraction * kBarWidth), '#');
    write_to_stderr(fmt::format("\r{} [{:<{}}] {:3.0f}%", label_, bar, kBarWidth, fraction * 100));
    is_on_screen_ = true;
  }
  erase();
}

void ProgressBar::erase() {
  if (std::exchange(is_on_screen_, false)) write_to_stderr("\r\x1b[K");
}

void ProgressBar::advance_after(const std::function<void()>& print) {
  const std::lock_guard lock(mutex_);
  erase();
  print();
  progress_.advance(1);
}

}  // namespace npuprof::inline app
