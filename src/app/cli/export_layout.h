// Where one recording's results go.
//
// In place, they go where the vendor puts them. With -o they take the same places under the given
// folder, along with the metadata that the vendor's tools look for. Those tools know a capture only
// by a name that starts with PROF_, so a folder with another name gets a capture's files side by
// side.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "app/cli/commands.h"
#include "export/export.h"
#include "read/input/recording.h"

namespace npuprof::inline app {

// All but its signature.
Origin origin_of(Identity identity, const ExportArguments& arguments, const Health& health);

// One for each recording under `root`. They are empty if `output` is.
std::vector<std::filesystem::path> output_folders(std::span<const std::filesystem::path> recordings,
                                                  const std::filesystem::path& root,
                                                  const std::filesystem::path& output);

class ExportLayout {
 public:
  // `output` is empty without -o. The set that it adds to must not outlive this object.
  ExportLayout(const Recording& recording, const ExportArguments& arguments,
               const std::filesystem::path& output);

  bool is_in_place() const { return is_in_place_; }
  bool is_the_vendors() const;

  // Each adds its destination, and any copies of metadata, to the set.
  std::filesystem::path add_framework_folder(OutputSet& outputs) const;
  ExportFolders add_capture_folders(OutputSet& outputs) const;

 private:
  Destination destination(std::vector<std::filesystem::path> folders, const Found& source,
                          const Health& health) const;

  const Recording& recording_;
  const ExportArguments& arguments_;
  bool is_in_place_;
  std::filesystem::path root_;
};

}  // namespace npuprof::inline app
