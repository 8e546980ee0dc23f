/* A driver that serves one device's bytes from a real capture.
 *
 * NPUPROF_REPLAY names a file with lines of "NAME VALUE":
 *   info/MODULE/FACT  an answer of halGetDeviceInfo
 *   channel/ID        the file that the channel serves
 *   late/ID           how many listings lack the channel
 *   device            the device's number, if it is not 0
 *   qos               the names of the QoS streams, whose ids count up from 32
 *   stop/ID           what prof_stop returns
 *   api_version       the driver's version
 * and the host's clocks and identity. Each start is printed, with its settings. */
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

#define EXPORT __attribute__((visibility("default")))

enum { kChannels = 160, kMostFacts = 128, kPieceBytes = 1000 /* It cuts records in two. */ };

static struct { char name[64], value[1024]; } facts[kMostFacts];
static FILE* _Atomic files[kChannels];

struct ChannelList {
  uint32_t chip, count;
  struct {
    char name[32];
    uint32_t kind, id;
  } items[kChannels];
};

struct Start {
  uint32_t kind, period, is_real_time;
  const uint32_t* settings;
  uint32_t settings_bytes;
};

__attribute__((constructor)) static void read_facts(void) {
  FILE* file = fopen(getenv("NPUPROF_REPLAY"), "r");
  CHECK(file != NULL);
  for (int count = 0; count < kMostFacts; ++count) {
    if (fscanf(file, "%63s %1023[^\n]", facts[count].name, facts[count].value) != 2) break;
  }
  fclose(file);
}

EXPORT const char* npuprofReplayFact(const char* name) {
  for (int index = 0; index < kMostFacts; ++index) {
    if (strcmp(facts[index].name, name) == 0) return facts[index].value;
  }
  return NULL;
}

static uint32_t own_device(void) {
  const char* fact = npuprofReplayFact("device");
  return fact == NULL ? 0 : atoi(fact);
}

static const char* fact_of_channel(const char* kind, uint32_t channel) {
  char name[64];
  snprintf(name, sizeof name, "%s/%u", kind, channel);
  return npuprofReplayFact(name);
}

EXPORT int halGetDeviceInfo(uint32_t device, int32_t module, int32_t kind, int64_t* value) {
  char name[64];
  snprintf(name, sizeof name, "info/%d/%d", module, kind);
  const char* fact = npuprofReplayFact(name);
  if ((device != 0 && device != own_device()) || fact == NULL) return 1;
  *value = atoll(fact);
  return 0;
}

struct QosQuery {
  uint32_t device;
  uint16_t count, mode; /* The modes list the ids, name an id, and find a name. */
  uint8_t ids[20];
  char name[256];
};

EXPORT int halGetDeviceInfoByBuff(uint32_t device, int32_t module, int32_t kind,
                                  struct QosQuery* query, const int32_t* bytes) {
  CHECK(device == query->device && module == 9 && kind == 33 && *bytes == sizeof *query);
  const char* names = npuprofReplayFact("qos");
  char name[256];
  int length = 0;
  for (uint8_t id = 32; names != NULL && sscanf(names, "%255s%n", name, &length) == 1; ++id) {
    names += length;
    if (query->mode == 1 && query->ids[0] == id) strcpy(query->name, name);
    if (query->mode == 0 || (query->mode == 2 && strcmp(query->name, name) == 0)) {
      query->ids[query->count++] = id;
    }
  }
  return names == NULL;
}

EXPORT int halGetAPIVersion(int* version) {
  *version = atoi(npuprofReplayFact("api_version"));
  return 0;
}

EXPORT int prof_drv_get_channels(uint32_t device, struct ChannelList* list) {
  static atomic_int listings;
  const int earlier = listings++;
  for (uint32_t id = 0; id < kChannels; ++id) {
    const char* late = fact_of_channel("late", id);
    if (late != NULL && earlier < atoi(late)) continue;
    if (fact_of_channel("channel", id) != NULL) list->items[list->count++].id = id;
  }
  return device == own_device() ? 0 : -1;
}

EXPORT int prof_drv_start(uint32_t device, uint32_t channel, struct Start* start) {
  CHECK(device == own_device() && start->is_real_time == 1 && files[channel] == NULL);
  flockfile(stdout);
  printf("channel %u kind %u period %u settings", channel, start->kind, start->period);
  for (uint32_t word = 0; word < start->settings_bytes / 4; ++word)
    printf(" %x", start->settings[word]);
  printf("\n");
  funlockfile(stdout);
  files[channel] = fopen(fact_of_channel("channel", channel), "rb");
  return files[channel] == NULL ? -1 : 0;
}

EXPORT int prof_channel_read(uint32_t device, uint32_t channel, char* bytes, uint32_t size) {
  CHECK(device == own_device() && size >= kPieceBytes);
  FILE* file = files[channel];
  if (file == NULL) return 0;
  const size_t count = fread(bytes, 1, kPieceBytes, file);
  if (count == 0) {
    fclose(file);
    files[channel] = NULL;
  }
  return (int)count;
}

/* It returns only once all has been read, so a collector must go on reading meanwhile. */
EXPORT int prof_stop(uint32_t device, uint32_t channel) {
  CHECK(device == own_device());
  while (files[channel] != NULL) usleep(1000);
  const char* code = fact_of_channel("stop", channel);
  return code == NULL ? 0 : atoi(code);
}
