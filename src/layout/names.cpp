#include "layout/names.h"

#include <algorithm>

#include "base/split.h"
#include "base/strings.h"

namespace npuprof::inline layout {

NumberNames::NumberNames(std::string_view list) {
  uint64_t number = 0;
  for (std::string_view name : split(list, ',')) {
    if (const size_t equals = name.find('='); equals != std::string_view::npos) {
      number = parse_number<uint64_t>(name.substr(0, equals)).value();
      name.remove_prefix(equals + 1);
    }
    entries_.emplace_back(number++, trim(name));
  }
}

std::string_view NumberNames::find(uint64_t number) const {
  const auto found = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const auto& entry) { return entry.first == number; });
  return found == entries_.end() ? std::string_view() : found->second;
}

std::string NumberNames::name_or_number(uint64_t number) const {
  const std::string_view name = find(number);
  return name.empty() ? std::to_string(number) : std::string(name);
}

const NumberNames& level_names() {
  static const NumberNames names(
      "5000=runtime, 5500=communication, 10000=node, 15000=model, 20000=acl");
  return names;
}

const NumberNames& acl_family_names() {
  static const NumberNames names(
      "1=ACL_OP, ACL_MODEL, ACL_RTS, ACL_OTHERS, ACL_NN, ACL_ASCENDC, HOST_HCCL, 9=ACL_DVPP, "
      "ACL_GRAPH, ACL_ATB");
  return names;
}

const NumberNames& core_type_names() {
  static const NumberNames names(
      "AI_CORE, AI_CPU, AI_VECTOR_CORE, WRITE_BACK, MIX_AIC, MIX_AIV, FFTS_PLUS, DSA_SQE, DVPP, "
      "COMMUNICATION, FUSION, INVALID");
  return names;
}

const NumberNames& data_type_names() {
  static const NumberNames names(
      "FLOAT, FLOAT16, INT8, INT32, UINT8, 6=INT16, UINT16, UINT32, INT64, UINT64, DOUBLE, BOOL, "
      "STRING, DUAL_SUB_INT8, DUAL_SUB_UINT8, COMPLEX64, COMPLEX128, QINT8, QINT16, QINT32, "
      "QUINT8, QUINT16, RESOURCE, STRING_REF, DUAL, DT_VARIANT, DT_BF16, DT_UNDEFINED, DT_INT4, "
      "DT_UINT1, DT_INT2, DT_UINT2, DT_COMPLEX32, DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, "
      "DT_FLOAT8_E8M0, DT_FLOAT6_E3M2, DT_FLOAT6_E2M3, DT_FLOAT4_E2M1, DT_FLOAT4_E1M2, DT_MAX, "
      "229=NUMBER_TYPE_BEGIN_, BOOL_, INT_, INT8_, INT16_, INT32_, INT64_, UINT_, UINT8_, "
      "UINT16_, UINT32_, UINT64_, FLOAT_, FLOAT16_, FLOAT32_, FLOAT64_, COMPLEX_, "
      "NUMBER_TYPE_END_, 4294967295=UNDEFINED");
  return names;
}

const NumberNames& tensor_format_names() {
  static const NumberNames names(
      "NCHW, NHWC, ND, NC1HWC0, FRACTAL_Z, NC1C0HWPAD, NHWC1C0, FSR_NCHW, FRACTAL_DECONV, "
      "C1HWNC0, FRACTAL_DECONV_TRANSPOSE, FRACTAL_DECONV_SP_STRIDE_TRANS, NC1HWC0_C04, "
      "FRACTAL_Z_C04, CHWN, FRACTAL_DECONV_SP_STRIDE8_TRANS, HWCN, NC1KHKWHWC0, BN_WEIGHT, "
      "FILTER_HWCK, HASHTABLE_LOOKUP_LOOKUPS, HASHTABLE_LOOKUP_KEYS, HASHTABLE_LOOKUP_VALUE, "
      "HASHTABLE_LOOKUP_OUTPUT, HASHTABLE_LOOKUP_HITS, C1HWNCoC0, MD, NDHWC, FRACTAL_ZZ, "
      "FRACTAL_NZ, NCDHW, DHWCN, NDC1HWC0, FRACTAL_Z_3D, CN, NC, DHWNC, FRACTAL_Z_3D_TRANSPOSE, "
      "FRACTAL_ZN_LSTM, FRACTAL_Z_G, RESERVED, ALL, NULL, ND_RNN_BIAS, FRACTAL_ZN_RNN, END, "
      "47=NCL, FRACTAL_Z_WINO, C1HWC0, FRACTAL_NZ_C0_16, FRACTAL_NZ_C0_32, FRACTAL_NZ_C0_2, "
      "FRACTAL_NZ_C0_4, FRACTAL_NZ_C0_8, END, 200=UNKNOWN_, DEFAULT_, NC1KHKWHWC0_, ND_, NCHW_, "
      "NHWC_, HWCN_, NC1HWC0_, FRAC_Z_, C1HWNCOC0_, FRAC_NZ_, NC1HWC0_C04_, FRACTAL_Z_C04_, "
      "NDHWC_, FRACTAL_ZN_LSTM_, FRACTAL_ZN_RNN_, ND_RNN_BIAS_, NDC1HWC0_, NCDHW_, FRACTAL_Z_3D_, "
      "DHWNC_, DHWCN_, 255=MAX, 4294967295=UNDEFINED");
  return names;
}

const NumberNames& queue_entry_names() {
  static const NumberNames names(
      "AI_CORE, AI_CPU, AIV_SQE, PLACE_HOLDER_SQE, EVENT_RECORD_SQE, EVENT_WAIT_SQE, "
      "NOTIFY_RECORD_SQE, NOTIFY_WAIT_SQE, WRITE_VALUE_SQE, VQ6_SQE, TOF_SQE, SDMA_SQE, VPC_SQE, "
      "JPEGE_SQE, JPEGD_SQE, DSA_SQE, ROCCE_SQE, PCIE_DMA_SQE, HOST_CPU_SQE, CDQM_SQE, C_CORE_SQE");
  return names;
}

const NumberNames& hwts_entry_names() {
  static const NumberNames names(
      "AI_CORE, AI_CPU, AIV_SQE, PLACE_HOLDER_SQE, EVENT_RECORD_SQE, EVENT_WAIT_SQE, "
      "NOTIFY_RECORD_SQE, NOTIFY_WAIT_SQE, WRITE_VALUE_SQE, SDMA_SQE, MAX_SQE, 63=Other");
  return names;
}

const NumberNames& wide_entry_names() {
  static const NumberNames names(
      "AI_CORE, AIV_SQE, FUSION, PLACE_HOLDER_SQE, AICPU_H, AICPU_D, NOTIFY_RECORD_SQE, "
      "NOTIFY_WAIT_SQE, WRITE_VALUE_SQE, UBDMA, ASYNCDMA, SDMA_SQE, VPC_SQE, JPEGE_SQE, JPEGD_SQE, "
      "CMO_SQE, CCU_SQE, 20=CONDITION_SQE, END_SQE");
  return names;
}

const NumberNames& firmware_task_names() {
  static const NumberNames names(
      "kernel AI core task, kernel AI cpu task, event record task, stream wait event task, "
      "fusion issue task, memory copy task, maintenance task, create stream task, "
      "kernel data dump task, event notify task, pctrace enable task, create L2 addr task, "
      "model maintaince task, model execute task, notify wait task, notify record task, "
      "HCCL rdma cpy task, L2 SDMA memory copy task, stream switch task, stream active task, "
      "label set task, label switch task, label goto task, profiler trace task, event reset task, "
      "HCCL rdma db cpy task, profiler trace task, 64=profiling enable task, "
      "profiling disable task, AI vector task, add model end graph task, AICPU schedule task, "
      "active stream task, load data dump info task, stream switch n task, "
      "Host func Callback task, start online profiling task, stop online profiling task, "
      "stream label switch task, 77=stream label goto task, overflow debug register task, "
      "overflow debug unregister task, L1 fusion dump set task, add model exit graph task");
  return names;
}

const NumberNames& reduction_names() {
  static const NumberNames names("SUM, MUL, MAX, MIN, 255=RESERVED");
  return names;
}

const NumberNames& subtask_type_names() {
  static const NumberNames names(
      "AIC, AIV, 3=Notify Wait, Notify Record, Write Value, MIX_AIC, MIX_AIV, SDMA, Data Context, "
      "Invalidate Data Context, Writeback Data Context, AI_CPU, Load Context, 15=DSA");
  return names;
}

const NumberNames& copy_direction_names() {
  static const NumberNames names(
      "host to host, host to device, device to host, device to device, managed memory, "
      "addr device to device, host to device ex, device to host ex, 65535=other");
  return names;
}

const NumberNames& rdma_role_names() {
  static const NumberNames names(
      "RDMA_SEND_NOTIFY, RDMA_SEND_PAYLOAD, 255=RESERVED, 65534=N/A, INVALID_TYPE");
  return names;
}

const NumberNames& transport_names() {
  static const NumberNames names(
      "SDMA, RDMA, LOCAL, UB, ROCE, 255=RESERVED, 65534=N/A, INVALID_TYPE");
  return names;
}

const NumberNames& link_names() {
  static const NumberNames names(
      "ON_CHIP, HCCS, PCIE, ROCE, SIO, HCCS_SW, STANDARD_ROCE, UB, UBoE, 255=RESERVED, "
      "65534=N/A, INVALID_TYPE");
  return names;
}

const NumberNames& collective_data_type_names() {
  static const NumberNames names(
      "INT8, INT16, INT32, FP16, FP32, INT64, UINT64, UINT8, UINT16, UINT32, FP64, BFP16, "
      "INT128, 14=HIF8, FP8E4M3, FP8E5M2, FP8E8M0, 255=RESERVED, 65534=N/A, INVALID_TYPE");
  return names;
}

const NumberNames& well_known_task_type_names() {
  static const NumberNames names(
      "KERNEL_AICORE, KERNEL_AICPU, EVENT_RECORD, EVENT_WAIT, KERNEL_FUSION, MEMCPY_ASYNC, "
      "27=DYNAMIC_ENABLE, DYNAMIC_DISABLE, 50=STARS_COMMON, 52=FFTS_PLUS, 64=PROFILING_ENABLE, "
      "PROFILING_DISABLE, "
      "KERNEL_AIVEC, 108=KERNEL_MIX_AIC, KERNEL_MIX_AIV");
  return names;
}

}  // namespace npuprof::inline layout
