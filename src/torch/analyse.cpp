#include "torch/analyse.h"

#include "base/error.h"

namespace npuprof::torch {

std::unique_ptr<Analyser> analyse(const AnalyserInput& input, Progress& /*progress*/) {
  throw InputError(input.folder.path.string() +
                   ": torch_npu's data cannot be read; give its PROF folder");
}

}  // namespace npuprof::torch
