// Type, length, value: how both frameworks write records, and the text fields inside a record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "layout/record.h"

namespace npuprof::inline layout {

inline constexpr size_t kTlvHeaderBytes = sizeof(uint16_t) + sizeof(uint32_t);

// Both frameworks record a step as a range whose name ends in this and the step's number.
inline constexpr std::string_view kStepPrefix = "ProfilerStep#";

struct Tlv {
  uint16_t type;
  std::string_view value;
};

// `header` has at least kTlvHeaderBytes.
inline uint32_t tlv_length(std::string_view header) {
  return load<uint32_t>(reinterpret_cast<const std::byte*>(header.data()) + sizeof(uint16_t));
}

// Takes the first item off `bytes`. If that is cut short, `bytes` stays as it is.
inline std::optional<Tlv> take_tlv(std::string_view& bytes) {
  if (bytes.size() < kTlvHeaderBytes || tlv_length(bytes) > bytes.size() - kTlvHeaderBytes) {
    return std::nullopt;
  }
  const Tlv item{load<uint16_t>(reinterpret_cast<const std::byte*>(bytes.data())),
                 bytes.substr(kTlvHeaderBytes, tlv_length(bytes))};
  bytes.remove_prefix(kTlvHeaderBytes + item.value.size());
  return item;
}

inline void append_tlv(std::string& bytes, uint16_t type, std::string_view value) {
  const auto length = static_cast<uint32_t>(value.size());
  bytes.append(reinterpret_cast<const char*>(&type), sizeof type);
  bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
  bytes += value;
}

}  // namespace npuprof::inline layout
