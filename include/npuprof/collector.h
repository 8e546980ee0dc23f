/* What npuprof adds to the vendor's interfaces. docs/collect.md lists the options. Calls that
 * return int32_t give an MsprofErrorCode. Returned text is valid until the thread's next call. */
#pragma once

#include <npuprof/msprof.h>

/* NOLINTBEGIN(readability-identifier-naming) */
#ifdef __cplusplus
extern "C" {
#endif

/* Why this thread's last call failed. It is also printed on standard error. */
const char* npuprofLastError(void);

/* `options` is a JSON object, as in PROFILING_OPTIONS. */
int32_t npuprofStart(const char* options);
int32_t npuprofStop(void);
/* Tries the options and starts nothing. */
int32_t npuprofCheckOptions(const char* options);
/* Ends the capture that `npuprof record` began, as the program will choose what to record. */
int32_t npuprofTakeOver(void);
/* Returns once all that was reported before is written. */
int32_t npuprofFlush(void);
/* The events that the recording under way, or else the last one, has lost. */
uint64_t npuprofLostEvents(void);
/* Ends the capture before _exit, waiting for at most two seconds. Safe in a signal handler. */
void npuprofBeforeExit(void);

/* With flight_seconds: writes those seconds, and gives the capture's folder or null. */
const char* npuprofDump(void);
/* Ends a step and begins the next. One that took over slow_step_ms causes a dump. */
void npuprofStep(void);

/* The graph engine's start-up. It takes its options from the first of these that holds:
 * - The setting "ge.exec.profilingMode" is "1", and "ge.exec.profilingOptions" is not empty.
 * - PROFILING_MODE is "true". Without PROFILING_OPTIONS, it records the training trace, tasks,
 *   HCCL, the AI CPU and PipeUtilization into "./".
 * - Otherwise nothing is recorded until something starts a recording.
 *
 * The options and "ge.exec.jobId" have at most 2,047 bytes each, and training_trace is "on" or
 * absent. `handle`, unless null, becomes the engine's control callback. */
struct NpuprofSetting {
  const char* name;
  const char* value;
};
int32_t npuprofEngineStart(const struct NpuprofSetting* settings, size_t count,
                           ProfCommandHandle handle);
int32_t npuprofEngineStop(void);
/* Whether training_trace is on. If so, it sets the two operators' names, which may be "". */
bool npuprofEngineTrainingTrace(const char** fp_point, const char** bp_point);
/* -1 unless MsprofSetDeviceIdByGeModelIdx has given the model a device. */
int32_t npuprofDeviceOfModel(uint32_t model);

/* For libnpuprof_preload.so, which times calls of the C library while npuprofCallState is not 0.
 * `name` must outlive the recording. */
extern uint32_t npuprofCallState;
uint64_t npuprofCallBegin(void);
void npuprofCallEnd(const char* name, bool is_of_threads, uint64_t begin);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(readability-identifier-naming) */
