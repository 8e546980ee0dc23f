#include "mindspore/analyse.h"

#include "base/error.h"

namespace npuprof::mindspore {

std::unique_ptr<Analyser> analyse(const AnalyserInput& input, Progress& /*progress*/) {
  throw InputError(input.folder.path.string() +
                   ": MindSpore's data cannot be read; give its PROF folder");
}

}  // namespace npuprof::mindspore
