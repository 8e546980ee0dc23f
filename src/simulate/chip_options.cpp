#include "simulate/chip_options.h"

#include "layout/chips.h"

namespace npuprof::simulate {

std::string chip_options(uint32_t features) {
  std::string list;
  for (const Chip& chip : chips::kAll) {
    if ((chip.features & features) != features) continue;
    list.append(list.empty() ? "" : ", ").append(chip.simulated.option);
  }
  if (const size_t last = list.rfind(','); last != std::string::npos) list.replace(last, 1, " or");
  return list;
}

}  // namespace npuprof::simulate
