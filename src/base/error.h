#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>

#include "base/phrase.h"

namespace npuprof::inline base {

// Work cannot go on. The message names the file and the cause, and is shown as it is.
class Error : public std::runtime_error {
 public:
  explicit Error(const char* english) : Error(std::string_view(english)) {}
  explicit Error(Phrase message)
      : std::runtime_error(message.english()),
        message_(std::make_shared<const Phrase>(std::move(message))) {}

  // `what` gives the same message in English.
  const Phrase& message() const { return *message_; }

 private:
  std::shared_ptr<const Phrase> message_;  // It is shared because copying an error must not throw.
};

// The input is at fault, so other captures are still worth trying.
// The message may become a line of an answer, so it must be a translated phrase.
class InputError : public Error {
 public:
  explicit InputError(Phrase message) : Error(std::move(message)) {}
  explicit InputError(std::string untranslated) = delete;
};

class UsageError : public Error {
 public:
  using Error::Error;
};

inline std::string describe_errno(int code) { return std::generic_category().message(code); }

}  // namespace npuprof::inline base
