// Cut a stream of bytes into records, which may span blocks and slices, and find their footing
// again after damage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace npuprof::inline read {

class Cutter {
 public:
  struct Tally {
    uint64_t records = 0;
    uint64_t bad_records = 0;
    bool follows_torn_record = false;
    bool ends_in_torn_record = false;
  };
  // Either says where in a record the stream resumes.
  struct Gap {
    std::optional<uint64_t> bytes_lost = {};
    uint64_t bytes_after = 0;
  };

  Cutter() = default;
  Cutter(const Cutter&) = delete;
  Cutter& operator=(const Cutter&) = delete;
  virtual ~Cutter() = default;

  virtual void feed(std::span<const std::byte> block, bool starts_slice) = 0;
  // What comes next does not continue what came before; without a gap, a new stream starts.
  // The caller reports the damage, so a torn record on either side is dropped in silence.
  virtual void interrupt(std::optional<Gap> gap) = 0;
  virtual void finish() = 0;
  Tally take_tally() { return std::exchange(tally_, {}); }

 protected:
  Tally& tally() { return tally_; }

 private:
  Tally tally_;
};

// For records of one size.
class RecordCutter final : public Cutter {
 public:
  // Looks at a record's first four bytes. Null if any bytes may be a record.
  using Recogniser = bool (*)(const std::byte*);
  // Takes whole records, and returns how many of them it rejected.
  using Handler = std::function<size_t(std::span<const std::byte>)>;

  RecordCutter(size_t record_bytes, Recogniser recognise, Handler handle)
      : size_(record_bytes), recognise_(recognise), handle_(std::move(handle)) {}

  void feed(std::span<const std::byte> block, bool starts_slice) override;
  void interrupt(std::optional<Gap> gap) override;
  void finish() override;

 private:
  bool starts_record(std::span<const std::byte> bytes, size_t at) const;
  // Returns how many bytes it is done with.
  size_t cut(std::span<const std::byte> bytes, bool is_final);
  void end_skipping();

  size_t size_;
  Recogniser recognise_;
  Handler handle_;
  std::vector<std::byte> pending_;
  size_t bytes_to_drop_ = 0;
  uint64_t skipped_ = 0;  // Since the last sound record.
  bool follows_gap_ = false;
};

// For "key:value" lines, whose keys are digits and underscores.
class EntryCutter final : public Cutter {
 public:
  using Handler = std::function<bool(std::string_view key, std::string_view value)>;

  explicit EntryCutter(Handler handle) : handle_(std::move(handle)) {}

  void feed(std::span<const std::byte> block, bool starts_slice) override;
  void interrupt(std::optional<Gap> gap) override;
  void finish() override { end_line(); }

 private:
  void end_line();

  Handler handle_;
  std::string line_;
};

}  // namespace npuprof::inline read
