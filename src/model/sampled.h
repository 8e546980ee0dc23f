// Finds the series of one row type in a profile.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/profile.h"
#include "model/series.h"

namespace npuprof::inline model {

template <class Sample>
struct Sampled {
  const Device* device;  // Null for the host.
  const Session* session;
  const Series<Sample>* series;

  const Column<Sample>& rows() const { return series->rows; }
  // Sampling begins a little before the recording. Only summaries count those rows.
  std::span<const Sample> recorded() const { return since(series->rows, session->start_ns); }
};

// By device, and then the host's.
template <class Sample>
std::vector<Sampled<Sample>> find_samples(const Profile& profile, std::string_view tag = {}) {
  std::vector<Sampled<Sample>> found;
  for (const Device& device : profile.devices) {
    for (const auto* series : device.samples.all<Sample>(tag)) {
      found.push_back({&device, &device.session, series});
    }
  }
  for (const auto* series : profile.host_samples.all<Sample>(tag)) {
    found.push_back({nullptr, &profile.session, series});
  }
  return found;
}

inline double ratio(double part, double whole) { return whole == 0 ? 0 : part / whole; }

}  // namespace npuprof::inline model
