#include "read/input/marked_steps.h"

#include "base/error.h"
#include "base/strings.h"
#include "base/take.h"
#include "layout/mindspore_records.h"
#include "layout/tlv.h"
#include "layout/torch_records.h"
#include "read/capture/folders.h"
#include "read/framework/record_reader.h"
#include "read/link/load.h"

namespace npuprof::inline read {
namespace {

// Only the steps' numbers are wanted, so the records are searched without being decoded.
std::set<uint32_t> steps_of_framework(const FrameworkFolder& folder) {
  const bool is_torch = folder.framework == Framework::kTorch;
  std::set<uint32_t> steps;
  const auto take = [&](std::string_view record) {
    const size_t prefix = record.find(kStepPrefix);
    if (prefix == std::string_view::npos) return true;
    record.remove_prefix(prefix + kStepPrefix.size());
    if (const auto step = parse_number<uint32_t>(take_digits(record))) steps.insert(*step);
    return true;
  };
  for (const auto& path : sorted_entries(folder.path / kFrameworkDataFolder)) {
    if (!path.filename().native().starts_with(is_torch ? torch::OperatorRecord::kFile
                                                       : mindspore::kRangeFile))
      continue;
    RecordCounts counts;
    read_tlv_records(open_file(path),
                     is_torch ? torch::OperatorRecord::kType : mindspore::RangeRecord::kType, take,
                     counts);
  }
  return steps;
}

std::set<uint32_t> steps_of_capture(const std::filesystem::path& capture) {
  std::set<uint32_t> steps;
  for (const Device& device : load_outline(capture).devices) {
    for (const Iteration& each : device.iterations) steps.insert(each.index);
  }
  return steps;
}

}  // namespace

std::set<uint32_t> list_marked_steps(const Found& found) {
  try {
    return found.framework ? steps_of_framework(*found.framework) : steps_of_capture(found.path);
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace npuprof::inline read
