#include "layout/memory_records.h"

namespace npuprof::inline layout {

const NumberNames& module_names() {
  static const NumberNames names(
      "SLOG, IDEDD, SCC, HCCL, FMK, CCU, DVPP, RUNTIME, CCE, HDC, DRV, NET, 22=DEVMM, KERNEL, "
      "LIBMEDIA, CCECPU, 27=ROS, HCCP, ROCE, TEFUSION, PROFILING, DP, APP, TS, TSDUMP, AICPU, LP, "
      "TDT, FE, MD, MB, ME, IMU, IMP, GE, 47=CAMERA, ASCENDCL, TEEOS, ISP, SIS, HSM, DSS, "
      "PROCMGR, BBOX, AIVECTOR, TBE, FV, 60=TUNE, HSS, FFTS, OP, UDF, HICAID, TSYNC, AUDIO, TPRT, "
      "ASCENDCKERNEL, ASYS, ATRACE, RTC, SYSMONITOR, AMP, ADETECT, MBUFF, CUSTOM");
  return names;
}

}  // namespace npuprof::inline layout
