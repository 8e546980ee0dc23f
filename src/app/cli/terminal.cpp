#include "app/cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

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
  if (isatty(STDERR_FILENO) != 0) painter_ = try_start_thread([this] { draw_until_done(); });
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
  bool has_drawn = false;
  while (!wake_.wait_for(lock, kRedrawEvery, [this] { return is_done_; })) {
    const double fraction = progress_.fraction();
    const std::string bar(static_cast<size_t>(fraction * kBarWidth), '#');
    write_to_stderr(fmt::format("\r{} [{:<{}}] {:3.0f}%", label_, bar, kBarWidth, fraction * 100));
    has_drawn = true;
  }
  if (has_drawn) write_to_stderr("\r\x1b[K");
}

}  // namespace npuprof::inline app
