#include "base/strings.h"
#include "read/decode/host_data.h"

namespace npuprof::inline read {

void decode_names(SourceReader& reader, HostData& host) {
  reader.for_each_entry([&](std::string_view key, std::string_view name) {
    const auto hash = parse_number<uint64_t>(key);
    if (hash) host.names.set(*hash, name);
    return hash.has_value();
  });
}

void decode_type_names(SourceReader& reader, HostData& host) {
  reader.for_each_entry([&](std::string_view key, std::string_view name) {
    const size_t separator = key.find('_');
    if (separator == std::string_view::npos) return false;
    const auto level = parse_number<uint16_t>(key.substr(0, separator));
    const auto type = parse_number<uint64_t>(key.substr(separator + 1));
    if (!level || !type) return false;
    host.type_names[{*level, *type}] = name;
    return true;
  });
}

}  // namespace npuprof::inline read
