// What a run may do with the results that are already in its folders.
//
// The rule is that a result which this run cannot make again is never removed or overwritten, and
// that a part never replaces a whole or lies unmarked among one. A manifest says what our own files
// were made from, so their signature decides. Other results, such as the vendor's, are taken to be
// whole, and the caller says whether they come from the same intact input.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "export/file_kind.h"
#include "read/capture/manifest.h"

namespace npuprof::inline exporting {

// The folders that together hold the results of one origin.
struct Destination {
  std::vector<std::filesystem::path> folders;
  Origin origin;
  // Gets the results that no manifest lists. It says why this run could not make them again, or
  // returns nothing if it could.
  std::function<std::string(std::span<const std::filesystem::path>)> doubt_about_unlisted = {};
};

struct ReplacedKind {
  FileKind kind;
  bool has_content = false;
};

struct EarlierFile {
  enum Fate : uint8_t {
    kStays,
    kReplaced,
    kOtherPart,  // Our own part with another window. It goes, so that one folder has one window.
    kInTheWay,
    kInTheWayUnlessSame,  // It may turn out to have the very bytes that this run writes.
  };
  std::filesystem::path path;
  Fate fate = kStays;
  std::string cause = {};   // Why it is in the way.
  bool holds_more = false;  // It is in the way because it holds what the raw data no longer does.
};

std::vector<EarlierFile> judge_earlier_files(const Destination& destination,
                                             std::span<const ReplacedKind> replaced);

}  // namespace npuprof::inline exporting
