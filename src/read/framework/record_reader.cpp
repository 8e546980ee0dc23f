#include "read/framework/record_reader.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "layout/tlv.h"

namespace npuprof::inline read {
namespace {

class Window {
 public:
  Window(const ByteSource& source, RecordCounts& reading) : source_(source), reading_(reading) {}

  // The next bytes: at least that many, unless the file ends first.
  std::string_view ahead(size_t wanted) {
    constexpr size_t kBlockBytes = size_t{256} << 10;
    if (bytes_.size() - at_ < wanted && !has_ended_) {
      bytes_.erase(0, std::exchange(at_, 0));
      const size_t kept = bytes_.size();
      const size_t asked = std::max(wanted, kBlockBytes);
      bytes_.resize(kept + asked);
      const size_t count = source_(std::as_writable_bytes(std::span(bytes_).subspan(kept)));
      bytes_.resize(kept + count);
      reading_.bytes += count;
      has_ended_ = count < asked;
    }
    return std::string_view(bytes_).substr(at_);
  }

  void pass(size_t bytes, bool was_sound) {
    at_ += bytes;
    if (was_sound) {
      ++reading_.records;
    } else {
      reading_.lost_bytes += bytes;
    }
  }

 private:
  const ByteSource& source_;
  RecordCounts& reading_;
  std::string bytes_;
  size_t at_ = 0;
  bool has_ended_ = false;
};

}  // namespace

void read_tlv_records(const ByteSource& source, uint16_t type, const TakeRecord& take,
                      RecordCounts& reading) {
  Window window(source, reading);
  std::string_view bytes;
  while ((bytes = window.ahead(kTlvHeaderBytes)).size() >= kTlvHeaderBytes) {
    std::optional<Tlv> item;
    if (load<uint16_t>(reinterpret_cast<const std::byte*>(bytes.data())) == type &&
        tlv_length(bytes) <= kLongestRecordBytes) {
      bytes = window.ahead(kTlvHeaderBytes + tlv_length(bytes));
      item = take_tlv(bytes);
    }
    if (item && take(item->value)) {
      window.pass(kTlvHeaderBytes + item->value.size(), true);
    } else {
      window.pass(1, false);
    }
  }
  window.pass(bytes.size(), false);
}

void read_bare_records(const ByteSource& source, size_t record_bytes, const TakeRecord& take,
                       RecordCounts& reading) {
  Window window(source, reading);
  std::string_view bytes;
  while ((bytes = window.ahead(record_bytes)).size() >= record_bytes) {
    window.pass(record_bytes, take(bytes.substr(0, record_bytes)));
  }
  window.pass(bytes.size(), false);
}

}  // namespace npuprof::inline read
