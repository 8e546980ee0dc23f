#include "base/error.h"
#include "simulate/framework_writer.h"

namespace npuprof::simulate {

std::unique_ptr<FrameworkWriter> make_mindspore_writer(Rank& /*rank*/,
                                                       const std::filesystem::path& /*folder*/) {
  throw UsageError("--framework: MindSpore's folders cannot be simulated");
}

}  // namespace npuprof::simulate
