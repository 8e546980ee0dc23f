// What the collector samples at intervals: bandwidths, link traffic, CPU and memory use.
//
// Each source has a row type of its own (model/sample_rows.h), which only its decoder and its
// tables know. Loading and selection treat all series alike.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/column.h"
#include "model/string_pool.h"

namespace npuprof::inline model {

class AnySeries {
 public:
  explicit AnySeries(std::string_view tag) : tag_(tag) {}
  AnySeries(const AnySeries&) = delete;
  AnySeries& operator=(const AnySeries&) = delete;
  virtual ~AnySeries() = default;

  // Tells apart sources that share a row type.
  const std::string& tag() const { return tag_; }
  // Decoders run side by side, so each series numbers the texts in its rows by itself.
  StringId add_word(std::string_view text) { return words_.intern(text); }
  Text word(StringId id) const { return words_[id]; }
  // The same text in Profile::strings.
  StringId shared_word(StringId id) const { return shared_words_[static_cast<size_t>(id)]; }
  void share_words(StringPool& strings);

  virtual void keep_between(int64_t from_ns, int64_t to_ns) = 0;

 private:
  std::string tag_;
  StringPool words_;
  std::vector<StringId> shared_words_;
};

// Rows with a `time_ns` are in order of it. Others describe the whole recording.
template <class Sample>
class Series final : public AnySeries {
 public:
  using AnySeries::AnySeries;

  void keep_between([[maybe_unused]] int64_t from_ns, [[maybe_unused]] int64_t to_ns) override {
    if constexpr (requires(Sample sample) { sample.time_ns; }) {
      std::erase_if(rows, [&](const Sample& each) {
        return each.time_ns < from_ns || each.time_ns >= to_ns;
      });
    }
  }

  Column<Sample> rows;
};

// The series of one device, or of the host.
class Samples {
 public:
  template <class Sample>
  Series<Sample>& add(std::string_view tag = {}) {
    const auto series = std::make_shared<Series<Sample>>(tag);
    series_.push_back(series);
    return *series;
  }
  // Those that have rows. Sources with a file for each process give several.
  template <class Sample>
  std::vector<const Series<Sample>*> all(std::string_view tag = {}) const {
    std::vector<const Series<Sample>*> found;
    for (const auto& each : series_) {
      const auto* series = dynamic_cast<const Series<Sample>*>(each.get());
      if (series != nullptr && series->tag() == tag && !series->rows.empty()) {
        found.push_back(series);
      }
    }
    return found;
  }

  void append(const Samples& others);
  void share_words(StringPool& strings);
  void keep_between(int64_t from_ns, int64_t to_ns);

 private:
  std::vector<std::shared_ptr<AnySeries>> series_;
};

}  // namespace npuprof::inline model
