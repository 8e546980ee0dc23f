// The aclprof calls that subscribe to a model's operators, and read their descriptions.
#include <fcntl.h>

#include <cstring>

#include "collector/control.h"
#include "collector/modules.h"
#include "collector/text.h"

// NOLINTNEXTLINE(readability-identifier-naming)
struct aclprofSubscribeConfig {
  bool wants_times;
  aclprofAicoreMetrics metrics;
  int* descriptor;
};

namespace npuprof::collector {
namespace {

constexpr Codes kReadingCodes{ACL_ERROR_INVALID_PARAM, ACL_ERROR_PROFILING_FAILURE};

void require_parameter(bool is_met, const char* message) {
  if (!is_met) throw Refusal(ACL_ERROR_INVALID_PARAM, message);
}

void require_usable(const aclprofSubscribeConfig* config) {
  require_parameter(config != nullptr, "the configuration is null");
  require_parameter(config->wants_times, "timeInfoSwitch: must be 1");
  if (config->metrics != ACL_AICORE_NONE) {
    throw UsageError(
        "aicoreMetrics: must be ACL_AICORE_NONE, as no call reads a description's "
        "counters");
  }
  const int flags = fcntl(*config->descriptor, F_GETFL);
  require_parameter(flags >= 0 && (flags & O_ACCMODE) != O_RDONLY,
                    "fd: must be a descriptor that is open for writing");
}

aclError subscribe_to(uint32_t id, bool is_graph, const aclprofSubscribeConfig* config) {
  return controlled(kAclCodes, [&](Control& control) {
    const auto device = device_of_model(id);
    if (!device) {
      throw Refusal(ACL_ERROR_INVALID_MODEL_ID,
                    concat(is_graph ? "graph " : "model ", id, " is not loaded"));
    }
    require_usable(config);
    control.subscribe(id, is_graph, *device, config->descriptor);
  });
}

size_t count_descriptions(const void* bytes, size_t length) {
  if (bytes == nullptr || length % sizeof(OperatorDescription) != 0) {
    throw UsageError(
        concat("opInfo: must hold whole descriptions of ", sizeof(OperatorDescription), " bytes"));
  }
  return length / sizeof(OperatorDescription);
}

OperatorDescription description_at(const void* bytes, size_t length, size_t index) {
  require_parameter(index < count_descriptions(bytes, length), "index: is past the last one");
  const auto found = load<OperatorDescription>(static_cast<const std::byte*>(bytes) +
                                               index * sizeof(OperatorDescription));
  require_parameter(found.magic == OperatorDescription::kMagic, "opInfo: is not a description");
  return found;
}

// All zeros if it cannot be read.
OperatorDescription description_or_none(const void* bytes, size_t length, size_t index) {
  OperatorDescription found{};
  guarded(kReadingCodes, [&] { found = description_at(bytes, length, index); });
  return found;
}

using TextField = uint64_t OperatorDescription::*;

const char* text_of_field(const void* bytes, size_t length, size_t index, TextField field) {
  const char* text = names().text_of(description_at(bytes, length, index).*field);
  return text == nullptr ? "" : text;
}

aclError measure_text(const void* bytes, size_t length, size_t index, TextField field,
                      size_t* size) {
  return guarded(kReadingCodes, [&] {
    require_parameter(size != nullptr, "the pointer for the length is null");
    *size = std::strlen(text_of_field(bytes, length, index, field)) + 1;
  });
}

aclError copy_text(const void* bytes, size_t length, size_t index, TextField field, char* place,
                   size_t room) {
  return guarded(kReadingCodes, [&] {
    const char* text = text_of_field(bytes, length, index, field);
    const size_t size = std::strlen(text) + 1;
    if (place == nullptr || room < size)
      throw UsageError(concat("the text needs ", size, " bytes"));
    std::memcpy(place, text, size);
  });
}

}  // namespace
}  // namespace npuprof::collector

using namespace npuprof::collector;  // NOLINT(google-build-using-namespace)

aclprofSubscribeConfig* aclprofCreateSubscribeConfig(int8_t wants_times,
                                                     aclprofAicoreMetrics metrics, void* fd) {
  aclprofSubscribeConfig* config = nullptr;
  guarded(kAclCodes, [&] {
    require_parameter(fd != nullptr, "fd: is null");
    require_parameter(wants_times == 0 || wants_times == 1, "timeInfoSwitch: must be 1");
    config = new aclprofSubscribeConfig{wants_times == 1, metrics, static_cast<int*>(fd)};
  });
  return config;
}

aclError aclprofDestroySubscribeConfig(const aclprofSubscribeConfig* config) {
  return guarded(kAclCodes, [&] {
    require_parameter(config != nullptr, "the configuration is null");
    delete config;
  });
}

aclError aclprofModelSubscribe(uint32_t model, const aclprofSubscribeConfig* config) {
  return subscribe_to(model, false, config);
}

aclError aclgrphProfGraphSubscribe(uint32_t graph, const aclprofSubscribeConfig* config) {
  return subscribe_to(graph, true, config);
}

aclError aclgrphProfGraphUnSubscribe(uint32_t graph) { return aclprofModelUnSubscribe(graph); }

aclError aclprofModelUnSubscribe(uint32_t model) {
  return controlled(kAclCodes, [&](Control& control) { control.unsubscribe(model); });
}

aclError aclprofGetOpDescSize(size_t* size) {
  return guarded(kReadingCodes, [&] {
    require_parameter(size != nullptr, "the pointer for the size is null");
    *size = sizeof(OperatorDescription);
  });
}

aclError aclprofGetOpNum(const void* info, size_t length, uint32_t* count) {
  return guarded(kReadingCodes, [&] {
    require_parameter(count != nullptr, "the pointer for the count is null");
    const size_t found = count_descriptions(info, length);
    for (size_t index = 0; index < found; ++index) description_at(info, length, index);
    *count = static_cast<uint32_t>(found);
  });
}

aclError aclprofGetOpTypeLen(const void* info, size_t length, uint32_t index, size_t* size) {
  return measure_text(info, length, index, &OperatorDescription::type, size);
}

aclError aclprofGetOpType(const void* info, size_t length, uint32_t index, char* type,
                          size_t room) {
  return copy_text(info, length, index, &OperatorDescription::type, type, room);
}

aclError aclprofGetOpNameLen(const void* info, size_t length, uint32_t index, size_t* size) {
  return measure_text(info, length, index, &OperatorDescription::name, size);
}

aclError aclprofGetOpName(const void* info, size_t length, uint32_t index, char* name,
                          size_t room) {
  return copy_text(info, length, index, &OperatorDescription::name, name, room);
}

uint64_t aclprofGetOpStart(const void* info, size_t length, uint32_t index) {
  return description_or_none(info, length, index).start_ns;
}

uint64_t aclprofGetOpEnd(const void* info, size_t length, uint32_t index) {
  return description_or_none(info, length, index).end_ns;
}

uint64_t aclprofGetOpDuration(const void* info, size_t length, uint32_t index) {
  const OperatorDescription found = description_or_none(info, length, index);
  return found.end_ns - found.start_ns;
}

size_t aclprofGetModelId(const void* info, size_t length, uint32_t index) {
  const OperatorDescription found = description_or_none(info, length, index);
  return found.magic == 0 ? size_t{ACL_ERROR_INVALID_PARAM} : found.model;
}

size_t aclprofGetGraphId(const void* info, size_t length, uint32_t index) {
  return aclprofGetModelId(info, length, index);
}

aclprofSubscribeOpFlag aclprofGetOpFlag(const void* info, size_t length, uint32_t index) {
  const OperatorDescription found = description_or_none(info, length, index);
  const bool is_known = found.magic != 0 && found.flag <= ACL_SUBSCRIBE_OP_THREAD;
  return is_known ? static_cast<aclprofSubscribeOpFlag>(found.flag) : ACL_SUBSCRIBE_NONE;
}

const char* aclprofGetOpAttriValue(const void* info, size_t length, uint32_t index,
                                   aclprofSubscribeOpAttri attribute) {
  const char* value = nullptr;
  guarded(kReadingCodes, [&] {
    const OperatorDescription found = description_at(info, length, index);
    require_parameter(
        attribute == ACL_SUBSCRIBE_ATTRI_THREADID && found.flag == ACL_SUBSCRIBE_OP_THREAD,
        "attri: must be ACL_SUBSCRIBE_ATTRI_THREADID, of an ACL_SUBSCRIBE_OP_THREAD");
    thread_local std::array<char, 16> digits;
    *std::to_chars(digits.data(), &digits.back(), found.subtask_thread).ptr = '\0';
    value = digits.data();
  });
  return value;
}
