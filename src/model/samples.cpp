#include "model/samples.h"

namespace npuprof::inline model {

void AnySeries::share_words(StringPool& strings) {
  shared_words_.resize(words_.size());
  for (size_t id = 0; id < words_.size(); ++id) {
    shared_words_[id] = strings.intern(words_.view(static_cast<StringId>(id)));
  }
}

void Samples::append(const Samples& others) {
  series_.insert(series_.end(), others.series_.begin(), others.series_.end());
}

void Samples::share_words(StringPool& strings) {
  for (const auto& series : series_) series->share_words(strings);
}

void Samples::keep_between(int64_t from_ns, int64_t to_ns) {
  for (const auto& series : series_) series->keep_between(from_ns, to_ns);
}

}  // namespace npuprof::inline model
