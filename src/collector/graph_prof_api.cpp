// The graph engine's C++ names for the aclprof calls that start and stop a recording.
#include <npuprof/acl_prof.h>
#include <npuprof/ge_prof.h>

// NOLINTBEGIN(readability-identifier-naming)
namespace ge {
namespace {

Status status_of(aclError code) { return code == ACL_SUCCESS ? GE_PROF_SUCCESS : GE_PROF_FAILED; }

const aclprofConfig* as_acl(const aclgrphProfConfig* config) {
  return reinterpret_cast<const aclprofConfig*>(config);
}

}  // namespace

Status aclgrphProfInit(const char* folder, uint32_t length) {
  return status_of(aclprofInit(folder, length));
}

Status aclgrphProfFinalize() { return status_of(aclprofFinalize()); }

aclgrphProfConfig* aclgrphProfCreateConfig(uint32_t* devices, uint32_t count,
                                           ProfilingAicoreMetrics metrics,
                                           ProfAicoreEvents* /*events*/, uint64_t switches) {
  return reinterpret_cast<aclgrphProfConfig*>(aclprofCreateConfig(
      devices, count, static_cast<aclprofAicoreMetrics>(metrics), nullptr, switches));
}

Status aclgrphProfDestroyConfig(aclgrphProfConfig* config) {
  return status_of(aclprofDestroyConfig(as_acl(config)));
}

Status aclgrphProfStart(aclgrphProfConfig* config) {
  return status_of(aclprofStart(as_acl(config)));
}

Status aclgrphProfStop(aclgrphProfConfig* config) { return status_of(aclprofStop(as_acl(config))); }

}  // namespace ge
// NOLINTEND(readability-identifier-naming)
