#include "collector/qos.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "collector/channels.h"
#include "collector/driver.h"

namespace npuprof::collector {
namespace {

constexpr Question kQosConfiguration{9, 33};
constexpr size_t kUsualStreams = 8;

// The driver fills in what the mode asks for.
struct QosQuery {
  enum Mode : uint16_t { kListIds, kNameOfId, kIdOfName };
  uint32_t device;
  uint16_t count;
  Mode mode;
  std::array<uint8_t, QosStreams::kMax> ids = {};
  std::array<char, 256> name = {};
};

bool ask_driver(QosQuery& query) {
  int32_t bytes = sizeof query;
  return driver().get_long_info != nullptr &&
         driver().get_long_info(query.device, kQosConfiguration.module, kQosConfiguration.fact,
                                &query, &bytes) == 0;
}

}  // namespace

QosStreams find_qos_streams(const Options& options, uint32_t device) {
  QosStreams streams;
  if (options.memory_hz == 0 || !recordable_chip(driver().platform(device)).has(Chip::kQos)) {
    return streams;
  }
  for (const std::string& name : options.qos_streams) {
    QosQuery query{device, 0, QosQuery::kIdOfName};
    name.copy(query.name.data(), query.name.size() - 1);
    if (streams.ids.size() < QosStreams::kMax && ask_driver(query) && query.count > 0) {
      streams.names.push_back(name);
      streams.ids.push_back(query.ids[0]);
    } else {
      streams.unknown_names.push_back(name);
    }
  }
  QosQuery list{device, 0, QosQuery::kListIds};
  if (!options.qos_streams.empty() || !ask_driver(list)) return streams;
  for (size_t index = 0; index < std::min<size_t>(list.count, kUsualStreams); ++index) {
    QosQuery query{device, 0, QosQuery::kNameOfId, {list.ids[index]}};
    if (!ask_driver(query)) continue;
    streams.names.emplace_back(query.name.data(), strnlen(query.name.data(), query.name.size()));
    streams.ids.push_back(list.ids[index]);
  }
  return streams;
}

}  // namespace npuprof::collector
