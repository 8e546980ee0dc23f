#include "read/capture/signature.h"

#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <map>

#include "base/descriptor.h"
#include "base/strings.h"
#include "read/capture/folders.h"

namespace npuprof::inline read {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kSampledBytes = 4096;
constexpr std::string_view kBeforeSliceNumber = ".slice_";

using NumberedFiles = std::map<uint64_t, fs::path>;

uint32_t crc_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

uint64_t size_or_zero(const fs::path& file) {
  std::error_code error;
  const uintmax_t bytes = fs::file_size(file, error);
  return error ? 0 : bytes;
}

std::string read_sample(const fs::path& path, uint64_t offset) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string bytes(kSampledBytes, '\0');
  const ssize_t count =
      pread(file.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

void add_source(const std::string& name, const NumberedFiles& files, Signature& signature) {
  uint64_t bytes = 0;
  uint64_t last_bytes = 0;
  for (const auto& [number, file] : files) bytes += last_bytes = size_or_zero(file);
  if (bytes == 0) return;
  SourceSignature& source =
      signature.emplace_back(sign_text(valid_utf8(name), read_sample(files.begin()->second, 0)));
  if (bytes > source.bytes) {
    const uint64_t tail_offset = last_bytes - std::min(last_bytes, kSampledBytes);
    source.tail_crc = crc_of(read_sample(files.rbegin()->second, tail_offset));
  }
  source.bytes = bytes;
}

bool names_the_capture(std::string_view file_name) {
  return (file_name.starts_with("start_info") || file_name.starts_with("info.json")) &&
         !file_name.ends_with(".done");
}

void sign_capture(const fs::path& capture, Signature& signature) {
  for (const std::string& folder : list_capture_folders(capture)) {
    std::map<std::string, NumberedFiles> sources;
    for (const fs::path& file : sorted_entries(capture / folder)) {
      if (names_the_capture(file.filename().native())) sources[file.filename()][0] = file;
    }
    for (const fs::path& file : sorted_entries(capture / folder / "data")) {
      const std::string name = file.filename();
      const size_t mark = name.rfind(kBeforeSliceNumber);
      if (mark == std::string::npos) continue;
      if (const auto number =
              parse_number<uint64_t>(name.substr(mark + kBeforeSliceNumber.size()))) {
        sources["data/" + name.substr(0, mark)][*number] = file;
      }
    }
    for (const auto& [name, files] : sources) add_source(fs::path(folder) / name, files, signature);
  }
}

}  // namespace

SourceSignature sign_text(std::string name, std::string text) {
  const auto bytes = static_cast<uint32_t>(text.size());
  const uint32_t crc = crc_of(text);
  return {std::move(name), bytes, bytes, crc, crc, std::move(text)};
}

Signature sign_raw_data(const Found& found) {
  Signature signature;
  const fs::path& capture = found.framework ? found.framework->capture : found.path;
  if (!capture.empty()) sign_capture(capture, signature);
  if (!found.framework) return signature;
  for (const fs::path& file : sorted_entries(found.path / kFrameworkDataFolder)) {
    add_source(fs::path(kFrameworkDataFolder) / file.filename(), {{0, file}}, signature);
  }
  return signature;
}

Signature sign_files(std::span<const fs::path> files) {
  Signature signature;
  for (const fs::path& file : files) add_source(file.filename(), {{0, file}}, signature);
  return signature;
}

uint32_t capture_identity(const Signature& signature) {
  std::string all;
  for (const SourceSignature& source : signature) {
    if (names_the_capture(fs::path(source.name).filename().native())) {
      all += std::to_string(source.head_crc) + std::to_string(source.tail_crc);
    }
  }
  return crc_of(all);
}

SignatureMatch compare_signatures(const Signature& earlier, const Signature& present) {
  std::map<std::string_view, const SourceSignature*> by_name;
  for (const SourceSignature& source : present) by_name[source.name] = &source;
  SignatureMatch match{present.size() > earlier.size() ? SignatureMatch::kGrown
                                                       : SignatureMatch::kSame};
  for (const SourceSignature& was : earlier) {
    const auto found = by_name.find(was.name);
    if (found == by_name.end() || found->second->bytes < was.bytes) {
      if (match.kind != SignatureMatch::kShrunk) match = {SignatureMatch::kShrunk, was.name};
      continue;
    }
    const SourceSignature& now = *found->second;
    if (crc_of(std::string_view(now.head).substr(0, was.head_bytes)) != was.head_crc ||
        (now.bytes == was.bytes && now.tail_crc != was.tail_crc)) {
      return {SignatureMatch::kOther, was.name};
    }
    if (now.bytes > was.bytes && match.kind == SignatureMatch::kSame)
      match.kind = SignatureMatch::kGrown;
  }
  return match;
}

}  // namespace npuprof::inline read
