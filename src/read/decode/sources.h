// The catalogue of raw sources. Decoding, `check` and the fuzz target all walk it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/progress.h"
#include "model/health.h"
#include "read/capture/capture.h"
#include "read/decode/device_data.h"
#include "read/decode/host_data.h"
#include "read/decode/samples/sampling.h"

namespace npuprof::inline read {

// The stems that joins have to ask about.
inline constexpr std::string_view kApiStem = "api_event.data";
inline constexpr std::string_view kTaskTrackStem = "compact.task_track";
inline constexpr std::string_view kNodeBasicsStem = "compact.node_basic_info";
inline constexpr std::string_view kContextsStem = "additional.context_id_info";
inline constexpr std::string_view kNamesStem = "additional.hash_dic";
inline constexpr std::string_view kTypeNamesStem = "additional.type_info_dic";
inline constexpr std::string_view kGroupStreamsStem = "additional.mc2_comm_info";
inline constexpr std::string_view kAiCpuStem = "aicpu.data";
inline constexpr std::string_view kOldModelMarksStem = "DATA_PREPROCESS.AICPU_MODEL";
inline constexpr std::string_view kSchedulerTrackStem = "ts_track.data";
inline constexpr std::string_view kCoreCountersStem = "aicore.data";
inline constexpr std::string_view kCountersStem = "ffts_profile.data";
inline constexpr std::string_view kL2CacheStem = "l2_cache.data";
inline constexpr std::string_view kSocCountersStem = "socpmu.data";

// Decoders run side by side, so each writes only its own members of `Data`.
template <class Data>
struct Source {
  std::string_view stem;
  std::string_view holds;
  std::string_view cost_of_damage;
  void (*decode)(SourceReader&, Data&);
  // Null for all captures. Of several entries with one stem, the first that applies is taken.
  bool (*applies)(const Capture&) = nullptr;
};

std::span<const Source<HostData>> host_sources();
std::span<const Source<DeviceData>> device_sources();
// A "*" at either end of a stem stands for a number or a name: there is a file for each.
std::span<const Source<Sampling>> host_sample_sources();
std::span<const Source<Sampling>> device_sample_sources();

struct DecodedCapture {
  HostData host;
  std::vector<DeviceData> devices;  // As in Capture::devices.
  Samples host_samples;
  std::vector<Samples> device_samples;
};

DecodedCapture decode_capture(const Capture& capture, Health& health, Progress& progress);

}  // namespace npuprof::inline read
