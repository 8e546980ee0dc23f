/* The scenarios of collector_job. Each gets the arguments after its name. */
#pragma once

#include <npuprof/acl_calls.h>
#include <npuprof/collector.h>
#include <npuprof/mstx.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

#ifdef __cplusplus
extern "C" {
#endif

void run_engine(char** arguments);
void run_callbacks(char** arguments);
void run_aclprof(char** arguments);
void run_acl_calls(char** arguments);
void run_reports(char** arguments);
void run_tagged(char** arguments);
void run_tool(char** arguments);
void run_marks(char** arguments);
void run_injected(char** arguments);
void run_ticker(char** arguments);
void run_flight(char** arguments);
void run_threads(char** arguments);
void run_forks(char** arguments);
void run_full_disk(char** arguments);
void run_stalled_disk(char** arguments);
void run_numbered(char** arguments);
void run_boot(char** arguments);
void run_device(char** arguments);
void run_stalled_write(char** arguments);
void run_framework(char** arguments);
void run_graph(char** arguments);

/* Runs `count` threads to their end. Each gets its number. */
void in_threads(int count, void* (*work)(void*));
int64_t wall_ns(void);

#ifdef __cplusplus
}
#endif
