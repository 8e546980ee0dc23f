#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace npuprof::inline base {

// Work cannot go on. The message names the file and the cause, and is shown as it is.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The input is at fault, so other captures are still worth trying.
class InputError : public Error {
 public:
  using Error::Error;
};

class UsageError : public Error {
 public:
  using Error::Error;
};

inline std::string describe_errno(int code) { return std::generic_category().message(code); }

}  // namespace npuprof::inline base
