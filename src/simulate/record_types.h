// The types that the simulator reports, numbered as real captures number them.
#pragma once

#include "simulate/recorder.h"

namespace npuprof::simulate {

inline constexpr uint32_t kAclRuntimeFamily = 3;
inline constexpr uint32_t kAclKernelFamily = 5;

inline constexpr RecordType kCubeKernelTask{kRuntimeLevel, 0, "KERNEL_AICORE"};
inline constexpr RecordType kCpuKernelTask{kRuntimeLevel, 1, "KERNEL_AICPU"};
inline constexpr RecordType kEventRecordTask{kRuntimeLevel, 2, "EVENT_RECORD"};
inline constexpr RecordType kEventWaitTask{kRuntimeLevel, 3, "EVENT_WAIT"};
inline constexpr RecordType kCopyTask{kRuntimeLevel, 5, "MEMCPY_ASYNC"};
inline constexpr RecordType kModelExecuteTask{kRuntimeLevel, 13, "MODEL_EXECUTE"};
inline constexpr RecordType kNotifyWaitTask{kRuntimeLevel, 14, "NOTIFY_WAIT"};
inline constexpr RecordType kNotifyRecordTask{kRuntimeLevel, 15, "NOTIFY_RECORD"};
inline constexpr RecordType kRdmaSendTask{kRuntimeLevel, 25, "RDMA_DB_SEND"};
inline constexpr RecordType kMarkTask{kRuntimeLevel, 26, "PROFILER_TRACE_EX"};
inline constexpr RecordType kGraphTask{kRuntimeLevel, 52, "FFTS_PLUS"};
inline constexpr RecordType kVectorKernelTask{kRuntimeLevel, 66, "KERNEL_AIVEC"};
inline constexpr RecordType kFlipTask{kRuntimeLevel, TaskTrack::kFlipType, "FLIP_TASK"};
inline constexpr RecordType kMixedKernelTask{kRuntimeLevel, 108, "KERNEL_MIX_AIC"};
inline constexpr RecordType kSimtKernelTask{kRuntimeLevel, 600, "KERNEL_SIMT"};

inline constexpr RecordType kCopyInfo{kRuntimeLevel, 801, "memcpy_info"};
inline constexpr RecordType kTaskTrack{kRuntimeLevel, 802, "task_track"};
inline constexpr RecordType kStreamCapture{kRuntimeLevel, 803, "capture_stream_info"};
inline constexpr RecordType kStreamSpec{kRuntimeLevel, 804, "expand_stream_spec"};
inline constexpr RecordType kCapturedOperator{kRuntimeLevel, 805, "capture_op_info"};

inline constexpr RecordType kMainStreamCall{kCommunicationLevel, 0x10001, "master"};
inline constexpr RecordType kSideStreamCall{kCommunicationLevel, 0x10002, "slave"};
inline constexpr RecordType kTransferInfo{kCommunicationLevel, 0x10003, "hccl_info"};
inline constexpr RecordType kTransferContexts{kCommunicationLevel, 4, "context_id_info"};

inline constexpr RecordType kNodeBasics{kNodeLevel, 0, "node_basic_info"};
inline constexpr RecordType kNodeTensors{kNodeLevel, 1, "tensor_info"};
inline constexpr RecordType kFusionInfo{kNodeLevel, 2, "fusion_op_info"};
inline constexpr RecordType kNodeContexts{kNodeLevel, 4, "context_id_info"};
inline constexpr RecordType kNodeLaunch{kNodeLevel, 5, "launch"};
inline constexpr RecordType kNodeAttributes{kNodeLevel, 9, "node_attr_info"};
inline constexpr RecordType kCollectiveInfo{kNodeLevel, 10, "hccl_op_info"};
inline constexpr RecordType kGroupStreams{kNodeLevel, 12, "mc2_comm_info"};

inline constexpr RecordType kGraphName{kModelLevel, 0, "graph_id_map"};
inline constexpr RecordType kModelExecute{kModelLevel, 1, "ModelExecute"};
inline constexpr RecordType kModelLoad{kModelLevel, 2, "ModelLoad"};
inline constexpr RecordType kLogicalStream{kModelLevel, 7, "logic_stream_info"};

}  // namespace npuprof::simulate
