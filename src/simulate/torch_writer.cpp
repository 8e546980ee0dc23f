#include "base/error.h"
#include "simulate/framework_writer.h"

namespace npuprof::simulate {

std::unique_ptr<FrameworkWriter> make_torch_writer(Rank& /*rank*/,
                                                   const std::filesystem::path& /*folder*/) {
  throw UsageError("--framework: torch_npu's folders cannot be simulated");
}

}  // namespace npuprof::simulate
