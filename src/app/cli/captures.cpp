#include "app/cli/captures.h"

#include <fmt/core.h>

#include "app/answers/memory_budget.h"
#include "app/cli/terminal.h"
#include "base/error.h"
#include "base/strings.h"
#include "base/timings.h"

namespace npuprof::inline app {

namespace {

class CaptureVisit {
 public:
  CaptureVisit(const Discovery& found, const CaptureVisitor& visitor)
      : found_(found), visitor_(visitor) {
    for (size_t index = 0; index < found.folders.size(); ++index) {
      if (!visitor.is_wanted.empty() && !visitor.is_wanted[index]) continue;
      wanted_.push_back({index, {found.folders[index].path, found.folders[index]}});
    }
    std::vector<const Input*> inputs;
    for (const Wanted& each : wanted_) inputs.push_back(&each.input);
    at_once_ = inputs_at_once(inputs);
  }

  ExitStatus run() && {
    std::optional<TimedPass> pass;
    if (at_once_ > 1) pass.emplace("the captures, side by side");
    ProgressBar bar(at_once_ > 1 ? counted(wanted_.size(), "capture") : "");
    bar.progress().expect(wanted_.size());
    run_side_by_side(wanted_.size(), at_once_, [&](size_t at) {
      return [&bar, conclude = visit(wanted_[at])] { bar.advance_after(conclude); };
    });
    if (!has_any_result_) return ExitStatus::kFailed;
    return has_loss_ ? ExitStatus::kLostData : ExitStatus::kDone;
  }

 private:
  struct Wanted {
    size_t index;
    Input input;
  };

  // Each stage has a bar of its own, unless captures run side by side.
  std::string label_of(std::string_view stage, size_t index) const {
    if (at_once_ > 1) return "";
    if (found_.folders.size() == 1) return std::string(stage);
    return fmt::format("{} {}/{}", stage, index + 1, found_.folders.size());
  }

  Conclusion visit(const Wanted& wanted) {
    std::shared_ptr<OpenInput> input;
    Conclusion written;
    std::exception_ptr failure;
    try {
      input =
          std::make_shared<OpenInput>(wanted.input, visitor_.options,
                                      ProgressBar(label_of("Reading", wanted.index)).progress());
      if (visitor_.write)
        written = visitor_.write(wanted.index, *input,
                                 ProgressBar(label_of("Writing", wanted.index)).progress());
    } catch (const std::exception&) {
      // It is thrown again below, so that the capture's damage is told even if the disk is full.
      failure = std::current_exception();
    }
    return [this, index = wanted.index, input, written, failure] {
      try {
        if (input) visitor_.loaded(index, *input);
        if (failure) std::rethrow_exception(failure);
        if (written) written();
        has_loss_ |= input->health().has_loss();
        has_any_result_ = true;
      } catch (const InputError& error) {
        has_loss_ = true;
        visitor_.failed(index, error.what());
      }
    };
  }

  const Discovery& found_;
  const CaptureVisitor& visitor_;
  std::vector<Wanted> wanted_;
  size_t at_once_ = 1;
  bool has_loss_ = !found_.unreadable.empty(), has_any_result_ = false;
};

}  // namespace

ExitStatus visit_captures(const Discovery& found, const CaptureVisitor& visitor) {
  tell_unreadable(found.unreadable);
  return CaptureVisit(found, visitor).run();
}

}  // namespace npuprof::inline app
