// What MindSpore writes into FRAMEWORK/. A binary file is a run of TLV records, each with a packed
// part of fixed size and then text fields, which are TLV items again.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace npuprof::mindspore {

inline constexpr std::string_view kRangeFile = "mindspore.op_range";
inline constexpr std::string_view kMemoryFile = "mindspore.memory_usage";
inline constexpr std::string_view kShapeFile = "mindspore.record_shapes";

// These take the rank, or the device's number if only the CPU was profiled.
inline constexpr std::string_view kCpuOperatorFile = "cpu_op_execute_timestamp_{}.txt";
inline constexpr std::string_view kPoolFile = "cpu_ms_memory_record_{}.txt";
inline constexpr std::string_view kPipelineFile = "pipeline_profiling_{}.json";
inline constexpr std::string_view kPipelineCpuFile = "minddata_cpu_utilization_{}.json";
inline constexpr std::string_view kDeviceQueueFile = "device_queue_profiling_{}.txt";
inline constexpr std::string_view kIteratorFile = "dataset_iterator_profiling_{}.txt";

inline constexpr std::string_view kDatasetModule = "Dataset";
// A range of this name only marks where an arrow starts.
inline constexpr std::string_view kFlowName = "flow";

#pragma pack(push, 1)

struct RangeRecord {
  static constexpr uint16_t kType = 0;
  static constexpr uint64_t kNoFlow = UINT64_MAX;
  enum Field : uint8_t { kName = 13, kFullName, kModule, kEvent, kCustomInfo };

  uint64_t thread, flow;
  uint64_t step;  // Counts runs of a graph. Python frames always have 0.
  uint64_t start_ticks, end_ticks;
  int32_t process;
  uint16_t module, event, stage;  // Indexes into the lists below.
  int8_t level;
  uint8_t has_own_words;  // Module and event are text fields instead.
  uint8_t is_stage, is_python_frame;
};
static_assert(sizeof(RangeRecord) == 54);

struct MemoryRecord {
  static constexpr uint16_t kType = 13;
  static constexpr uint64_t kRelease = UINT64_MAX;  // As `bytes`.
  enum Field : uint8_t { kOwner = 13 };

  int32_t device;
  uint64_t thread, process;
  uint64_t wall_ns, address, bytes;
  uint64_t used_bytes, peak_bytes, reserved_bytes, bytes_held_by_events, eagerly_freed_bytes;
  uint64_t stream_pointer;
  uint32_t stream;
  uint8_t from_persistent, is_persistent, run_mode, allocation_type;
};
static_assert(sizeof(MemoryRecord) == 100);

#pragma pack(pop)

// It has no fixed part.
struct ShapeRecord {
  static constexpr uint16_t kType = 3;
  enum Field : uint8_t { kName, kInputShapes, kInputTypes };
};

inline constexpr auto kStageNames =
    std::to_array<std::string_view>({"Default", "Python", "Capture", "RunGraph", "RunGrad", "RunOp",
                                     "Asnumpy", "CompileGradGraph", "WaitPipeline", "SyncStream"});

inline constexpr auto kModuleNames =
    std::to_array<std::string_view>({"Default", "GraphExecutorPy", "RuntimeFramework",
                                     "PynativeFramework", "Kernel", "Python", "Capture", "Other"});

// As of 2.7. Version 2.6 lacks kEventNewIn27, so its later events have numbers lower by one.
inline constexpr uint16_t kEventNewIn27 = 50;
// clang-format off
inline constexpr auto kEventNames = std::to_array<std::string_view>({
    "Default", "KernelInfer", "KernelResize", "KernelInferAndResize", "KernelLaunch",
    "KernelLaunckCallback", "KernelUpdate", "KernelPrepareData", "GraphLaunch", "InputProcess",
    "OutputProcess", "WaitTaskFinish", "PreLaunch", "PostLaunch", "SendOutput", "MemoryAlloc",
    "MemoryFree", "CopyData", "StreamSync", "ProcessMultiStream", "WaitKernelsInferFinish",
    "WaitKernelsResizeFinish", "WaitKernelsLaunchFinish", "KernelInferInner", "KernelInferDataSync",
    "KernelResizeInner", "KernelLaunchInner", "BackendGraphRunInner", "RunOp",
    "PyNativeFrontendTask", "PyNativeBackendTask", "PyNativeDeviceTask", "PyNativeLaunchTask",
    "PyNativeBpropTask", "Wait", "PyNativeGilAcquire", "PyNativeCast", "PyNativeInfer",
    "PyNativeOpCompile", "PyNativeGradExpander", "PyNativeGradUpdateSens",
    "PyNativeGradClearTopCell", "PyNativeGradClearAutoGradCell", "PyBoostInferOutput",
    "PyBoostInferByOpDef", "PyBoostCreateOutputTensor", "PyBoostDeviceTask", "PyBoostMallocInput",
    "PyBoostMallocOutput", "PyBoostLaunchAclnn", "PyBoostLaunchAtb", "PyNativeNewGraph",
    "PyNativeEndGraph", "PythonObserved", "CaptureRunGraph", "CaptureProcess", "CaptureCompile",
    "CaptureGuard", "AclnnHitCacheStage1", "AclnnHitCacheStage2", "AclnnMissCacheStage1",
    "AclnnMissCacheStage2", "AclnnUpdateAddress", "AclnnRunOp", "RunExpanderFunc", "EmitOp",
    "Execute", "ReleaseResource", "NativeFunc"});
// clang-format on
static_assert(kEventNames[kEventNewIn27] == "PyBoostLaunchAtb");

}  // namespace npuprof::mindspore
