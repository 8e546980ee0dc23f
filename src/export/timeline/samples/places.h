// Where the layers of a device's samples go. The vendor's C++ has a fixed place for each. Its
// script numbers those that have data in turn, which also moves the memory and overlap layers.
#pragma once

#include <cstdint>

#include "model/layer.h"
#include "model/profile.h"

namespace npuprof::inline exporting {

// In the script's order.
enum class SampleLayer : uint8_t {
  kHbm,
  kDdr,
  kPcie,
  kHccs,
  kNic,
  kRoce,
  kLastCache,
  kAiCpuCache,
  kControlCpuCache,
  kCacheTraffic,
  kMemory,
  kAiCores,
  kSocLevels,
  kChipLinks,
  kLowPower,
  kPipes,
  kAccelerators,
  kDieLinks,
  kQos,
  kBlocks,
  kUnifiedBus,
  kCcu,
  kFusionParts,
  kOverlap,
};

// How far the samples before it push a layer down. Always 0 in other dialects than the script's.
uint32_t layers_ahead(const TimelineDialect& dialect, const Device& device, SampleLayer layer);

Layer make_sample_layer(const Profile& profile, const TimelineDialect& dialect,
                        const Device& device, SampleLayer layer);

}  // namespace npuprof::inline exporting
