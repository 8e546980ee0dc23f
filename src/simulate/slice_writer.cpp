#include "simulate/slice_writer.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "layout/metadata_text.h"

namespace npuprof::simulate {
namespace {

constexpr size_t kPendingBytes = size_t{64} << 10;
constexpr size_t kSliceBytes = size_t{2} << 20;

}  // namespace

void append_to_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary | std::ios::app);
  file << bytes;
  file.close();
  if (!file) {
    throw Error(fmt::format("{}: cannot be written: {}", path.native(), describe_errno(errno)));
  }
}

void write_receipt(const std::filesystem::path& path, uint64_t bytes) {
  append_to_file(path.native() + ".done", receipt_text(bytes));
}

void SliceWriter::append(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() >= kPendingBytes) flush();
  if (slice_bytes_ >= kSliceBytes) finish();
}

void SliceWriter::finish() {
  flush();
  if (slice_bytes_ == 0) return;
  write_receipt(slice_path(), std::exchange(slice_bytes_, 0));
  ++slice_;
}

void SliceWriter::flush() {
  if (pending_.empty()) return;
  append_to_file(slice_path(), pending_);
  slice_bytes_ += pending_.size();
  pending_.clear();
}

std::filesystem::path SliceWriter::slice_path() const {
  return fmt::format("{}.slice_{}", stem_.native(), slice_);
}

}  // namespace npuprof::simulate
