#include "app/answers/packing.h"

#include <zlib.h>

#include <cstring>

#include "base/error.h"
#include "base/say.h"

namespace npuprof::inline app {
namespace {

// Each function below lists a type's members, for packing and unpacking alike.
template <class Own, class Type>
concept Is = std::same_as<std::remove_const_t<Own>, Type>;

void members(Is<Lane> auto& a, auto& visit) { visit(a.group, a.is_point_to_point, a.runs); }
void members(Is<TypeTime> auto& a, auto& visit) { visit(a.type, a.count, a.ns); }
void members(Is<StepSummary> auto& a, auto& visit) { visit(a.id, a.span, a.split); }
void members(Is<Finding> auto& a, auto& visit) { visit(a.is_loss, a.path, a.cause, a.effect); }
void members(Is<InputSummary> auto& a, auto& visit) { visit(a.ranks, a.findings); }
void members(Is<LinkSummary> auto& a, auto& visit) {
  visit(a.group, a.type, a.medium, a.source, a.destination, a.bytes, a.ns);
}
void members(Is<GroupTime> auto& a, auto& visit) {
  visit(a.hash, a.name, a.is_point_to_point, a.own_place, a.runs, a.total_ns, a.split_ns,
        a.waited_ns, a.peers);
}
void members(Is<RankSummary> auto& a, auto& visit) {
  visit(a.path, a.host_name, a.host_uid, a.rank, a.device, a.has_kernels, a.span, a.split, a.steps,
        a.computed_before_steps_ns, a.kernel_types, a.role, a.longest_gap, a.bubble_ns, a.lanes,
        a.links, a.groups, a.has_communicating_kernels, a.stage_blocks, a.analysis);
}

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

class Packer {
 public:
  void operator()(const auto&... values) { (add(values), ...); }
  std::string bytes;

 private:
  void add(const Phrase& phrase) { (*this)(phrase.english(), phrase.in(Language::kChinese)); }
  template <class T>
  void add(const T& value) {
    if constexpr (Plain<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.data(); }) {
      add(value.size());
      if constexpr (Plain<typename T::value_type>) {
        bytes.append(reinterpret_cast<const char*>(value.data()), std::span(value).size_bytes());
      } else {
        for (const auto& item : value) add(item);
      }
    } else {
      members(value, *this);
    }
  }
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}
  void operator()(auto&... values) { (read(values), ...); }
  bool is_at_end() const { return rest_.empty(); }

 private:
  void expect(size_t size) const {
    if (size > rest_.size()) throw InputError(say("a cached summary is cut short"));
  }
  std::string_view take(size_t size) {
    expect(size);
    rest_.remove_prefix(size);
    return {rest_.data() - size, size};
  }
  size_t read_count() {
    size_t count = 0;
    read(count);
    expect(count);
    return count;
  }

  void read(Phrase& phrase) {
    std::string english, chinese;
    (*this)(english, chinese);
    phrase = {std::move(english), std::move(chinese)};
  }
  template <class T>
  void read(T& value) {
    if constexpr (Plain<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else if constexpr (requires { value.data(); }) {
      value.resize(read_count());
      if constexpr (Plain<typename T::value_type>) {
        const std::string_view bytes = take(std::span(value).size_bytes());
        bytes.copy(reinterpret_cast<char*>(value.data()), bytes.size());
      } else {
        for (auto& item : value) read(item);
      }
    } else {
      members(value, *this);
    }
  }

  std::string_view rest_;
};

std::string seal_of(std::string_view bytes) {
  Packer seal;
  seal(kSummaryVersion, static_cast<uint32_t>(crc32_z(
                            0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size())));
  return seal.bytes;
}

}  // namespace

std::string pack(const InputSummary& summary) {
  Packer packer;
  packer(summary);
  return packer.bytes + seal_of(packer.bytes);
}

std::optional<InputSummary> unpack_summary(std::string_view bytes) {
  const std::string_view body =
      bytes.substr(0, bytes.size() - std::min(bytes.size(), seal_of("").size()));
  if (body.empty() || bytes.substr(body.size()) != seal_of(body)) return std::nullopt;
  InputSummary summary;
  Unpacker unpacker(body);
  try {
    unpacker(summary);
  } catch (const InputError&) {
    return std::nullopt;
  }
  if (!unpacker.is_at_end()) return std::nullopt;
  return summary;
}

}  // namespace npuprof::inline app
