/* A driver of a 910B whose task log behaves as that of Ascend's driver: a thread puts records into
 * a ring of 4 MiB, less a page, and never looks at how far the ring has been read. Stopping waits
 * a second at most for the ring to be empty, and succeeds in any case.
 *
 * Each record begins with its number. Stopping prints how many were written. With
 * NPUPROF_HOLD_READER, one read lasts until the ring has been overwritten twice. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

#define EXPORT __attribute__((visibility("default")))

enum { kTaskLog = 50, kRecordBytes = 64, kRingBytes = (4 << 20) - 4096, kStoppedAlready = -4 };
enum { kRingRecords = kRingBytes / kRecordBytes };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char ring[kRingBytes];
static uint32_t read_at, write_at;
static atomic_uint_fast64_t written;
static atomic_bool is_producing, is_open, must_hold;
static pthread_t producer;

static void* produce(void* unused) {
  const int records_per_ms = must_hold ? 400 : 100;
  for (; is_producing; usleep(1000)) {
    pthread_mutex_lock(&mutex);
    for (int each = 0; each < records_per_ms; ++each) {
      const uint64_t number = written++;
      memcpy(ring + write_at, &number, sizeof number);
      write_at = (write_at + kRecordBytes) % kRingBytes;
    }
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

static uint32_t waiting_bytes(void) {
  pthread_mutex_lock(&mutex);
  const uint32_t bytes = (write_at + kRingBytes - read_at) % kRingBytes;
  pthread_mutex_unlock(&mutex);
  return bytes;
}

EXPORT int halGetDeviceInfo(uint32_t device, int32_t module, int32_t kind, int64_t* value) {
  *value = module == 0 && kind == 1 ? 5 << 8 : module == 4 ? 24 : 0;
  return device != 0;
}

/* The list is two words, and then ten words for each channel, of which the last is its id. */
EXPORT int prof_drv_get_channels(uint32_t device, uint32_t* list) {
  list[1] = 1;
  list[11] = kTaskLog;
  return device != 0;
}

EXPORT int prof_drv_start(uint32_t device, uint32_t channel, void* request) {
  CHECK(device == 0 && channel == kTaskLog && request != NULL && !is_open);
  must_hold = getenv("NPUPROF_HOLD_READER") != NULL;
  is_open = is_producing = true;
  return pthread_create(&producer, NULL, produce, NULL);
}

EXPORT int prof_channel_read(uint32_t device, uint32_t channel, char* bytes, uint32_t size) {
  CHECK(device == 0 && channel == kTaskLog);
  if (!is_open) return kStoppedAlready;
  if (written > kRingRecords && atomic_exchange(&must_hold, false)) {
    const uint64_t end = written + 2 * kRingRecords + kRingRecords / 2;
    while (is_producing && written < end) usleep(1000);
  }
  pthread_mutex_lock(&mutex);
  uint32_t count = (write_at >= read_at ? write_at : kRingBytes) - read_at;
  count = count < size ? count : size;
  memcpy(bytes, ring + read_at, count);
  read_at = (read_at + count) % kRingBytes;
  pthread_mutex_unlock(&mutex);
  return (int)count;
}

EXPORT int prof_stop(uint32_t device, uint32_t channel) {
  CHECK(device == 0 && channel == kTaskLog);
  /* A test of an overrun needs one, however slow the machine is. */
  while (getenv("NPUPROF_HOLD_READER") != NULL && written < 4 * kRingRecords) usleep(1000);
  is_producing = false;
  pthread_join(producer, NULL);
  for (int ms = 0; ms < 1000 && waiting_bytes() > 0; ++ms) usleep(1000);
  is_open = false;
  printf("written %lu\n", (uint64_t)written);
  return 0;
}
