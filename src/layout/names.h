// What the numbers in records stand for, spelled as readers of the vendor's files expect.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace npuprof::inline layout {

class NumberNames {
 public:
  // Names are separated by commas and count up from 0. "27=NAME" moves the count.
  explicit NumberNames(std::string_view list);
  // Empty for a number without a name.
  std::string_view find(uint64_t number) const;
  std::string name_or_number(uint64_t number) const;
  const std::vector<std::pair<uint64_t, std::string_view>>& entries() const { return entries_; }

 private:
  std::vector<std::pair<uint64_t, std::string_view>> entries_;
};

const NumberNames& level_names();
const NumberNames& acl_family_names();
const NumberNames& core_type_names();
const NumberNames& data_type_names();
const NumberNames& tensor_format_names();
const NumberNames& queue_entry_names();
const NumberNames& hwts_entry_names();
const NumberNames& wide_entry_names();
const NumberNames& firmware_task_names();
const NumberNames& reduction_names();
const NumberNames& subtask_type_names();
const NumberNames& copy_direction_names();
const NumberNames& rdma_role_names();
const NumberNames& transport_names();
const NumberNames& link_names();
const NumberNames& collective_data_type_names();
// Captures name task types in their own dictionary. These stand in when that is lost.
const NumberNames& well_known_task_type_names();

}  // namespace npuprof::inline layout
