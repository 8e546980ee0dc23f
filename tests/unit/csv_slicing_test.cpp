#include <fmt/core.h>
#include <gtest/gtest.h>

#include <fstream>
#include <map>

#include "export/export.h"
#include "tests/support/temporary_folder.h"

namespace npuprof {
namespace {

// Contents by name, without the time stamp.
using Files = std::multimap<std::string, std::string>;

std::string csv_of_tasks(size_t begin, size_t end) {
  std::string text = "Device_id,Stream Id,Task Id,Hit Rate,Victim Rate\n";
  for (size_t task = begin; task < end; ++task) text += fmt::format("0,7,{},N/A,0.5\n", task);
  return text;
}

class CsvSlicing : public testing::Test {
 protected:
  // Exports with a limit of three rows, and returns all that is then in the folder.
  Files export_rows(uint16_t rows) const {
    Profile profile;
    Device& device = profile.devices.emplace_back();
    for (uint16_t task = 0; task < rows; ++task) device.l2_cache.push_back({7, task, kNoRow, 0.5});
    Progress progress;
    const ExportOptions options{.entries = select_entries({"l2_cache"}), .rows_per_csv = 3};
    OutputSet outputs;
    outputs.add_destination({{folder()}});
    plan_export(profile, options, {folder(), folder()}, outputs, progress);
    outputs.publish();
    Files files;
    for (const auto& entry : std::filesystem::directory_iterator(folder())) {
      const std::string name = entry.path().filename();
      if (name == kManifestName) continue;
      std::string text;
      std::getline(std::ifstream(entry.path()), text, '\0');
      files.emplace(name.substr(0, name.rfind('_')), text);
    }
    return files;
  }
  const std::filesystem::path& folder() const { return folder_.path(); }

 private:
  TemporaryFolder folder_;
};

TEST_F(CsvSlicing, AtTheLimitThereIsOneUnslicedFile) {
  EXPECT_EQ(export_rows(3), (Files{{"l2_cache", csv_of_tasks(0, 3)}}));
}

TEST_F(CsvSlicing, AboveTheLimitEachSliceHasAHeader) {
  EXPECT_EQ(export_rows(4), (Files{{"l2_cache_slice_0", csv_of_tasks(0, 3)},
                                   {"l2_cache_slice_1", csv_of_tasks(3, 4)}}));
}

TEST_F(CsvSlicing, ASecondExportRemovesStaleSlices) {
  EXPECT_EQ(export_rows(2).size(), 1U);
  EXPECT_EQ(export_rows(34).size(), 12U);
  EXPECT_EQ(export_rows(6), (Files{{"l2_cache_slice_0", csv_of_tasks(0, 3)},
                                   {"l2_cache_slice_1", csv_of_tasks(3, 6)}}));
  EXPECT_EQ(export_rows(1), (Files{{"l2_cache", csv_of_tasks(0, 1)}}));
  EXPECT_EQ(export_rows(0), Files());
}

TEST_F(CsvSlicing, OnlyFilesWithAnExportsNameAreRemoved) {
  std::ofstream(folder() / "l2_cache_slice_5_20200101000000.csv") << csv_of_tasks(0, 1);
  std::ofstream(folder() / "l2_cache_slice_5_notes.csv") << "mine";
  EXPECT_EQ(export_rows(1),
            (Files{{"l2_cache", csv_of_tasks(0, 1)}, {"l2_cache_slice_5", "mine"}}));
}

}  // namespace
}  // namespace npuprof
