"""Adds sampled sources to a generated capture. Like capture_builder, it shares nothing with the
C++ that reads them, and times are nanoseconds since recording began."""

import json
import struct
from collections import defaultdict

from capture_builder import (
    ASCEND_910B,
    CLOCK_SYNC_NS,
    MONOTONIC_START_NS,
    MS,
    STARS_MAGIC,
    WALL_START_NS,
    Capture,
    write_file,
    write_slices,
)

DEVICE_UPTIME_NS = 176_168_000_000_000  # At the start of recording.
MIB = 1 << 20
READ, WRITE = 0, 1
CACHE_EVENTS = {
    "read": (0x00, 0x01, 0x02, 0x13, 0x20, 0x22, 0x34, 0x36),
    "write": (0x00, 0x01, 0x03, 0x14, 0x21, 0x23, 0x35, 0x37),
}
PA_LINK, PCIE_LINK = 63, 34
HEADERS = {
    "hccs.data": "timestamp tx rx\n",
    "nic.data": "timestamp bandwidth rxPacket/s\n",
    "dvpp.data": "timestamp dvpp_id engine_type\n",
}


def edit_json(path, change):
    fields = json.loads(path.read_text())
    change(fields)
    write_file(path, json.dumps(fields))


class Sampled:
    """A capture of one device and three kernels, to which a test adds samples."""

    def __init__(self, chip=ASCEND_910B, version="1.0"):
        self.capture = Capture(chip)
        self.tasks = [self.capture.kernel(f"kernel_{n}", step=40 * MS)[0] for n in range(3)]
        self.options = self.capture.options
        self.options["hbm_profiling_events"] = "read,write"
        self.options["qosEvents"] = "0:AIC_DAT,1:SDMA"
        self.options["npuEvents"] = "SMMU:0x2,0x8a,0x8b,0x8c,0x8d"
        self.machine = {"version": version}
        self.device, self.host = defaultdict(bytes), defaultdict(bytes)

    def _line(self, stem, at, *values):
        seconds, ns = divmod(DEVICE_UPTIME_NS + at, 10**9)
        header = "" if stem in self.device else HEADERS.get(stem, "")
        self.device[stem] += f"{header}{seconds}:{ns:09} {' '.join(map(str, values))}\n".encode()

    def _count(self, stem, at, count, event, unit):
        if self.machine["version"] == "1.0":
            record = struct.pack("<QQII", (at - CLOCK_SYNC_NS) // 1000, count, event, unit)
        elif stem == "hbm.data":
            record = struct.pack("<8xIIQQ", event, unit, count, WALL_START_NS + at)
        else:
            record = struct.pack("<4xIIIQ", count, event, unit, WALL_START_NS + at)
        self.device[stem] += record

    def hbm(self, at, stack, read_bytes, written_bytes):
        for event, size in ((READ, read_bytes), (WRITE, written_bytes)):
            self._count("hbm.data", at, size // 32, event, stack)

    def cache(self, at, cache_slice, counts):
        for event, count in zip(CACHE_EVENTS[self.options["llc_profiling"]], counts, strict=True):
            self._count("llc.data", at, count, event, cache_slice)

    def ddr(self, at, controller, read_bytes, written_bytes, master=2**32 - 1):
        micros = (at - CLOCK_SYNC_NS) // 1000 % 2**32
        for event, size in ((READ, read_bytes), (WRITE, written_bytes)):
            record = struct.pack("<5I", micros, size // 16, event, controller, master)
            self.device["ddr.data"] += record

    def qos(self, at, *rates):
        rates = (*rates, *[0] * (10 - len(rates)))
        self.device["qos.data"] += struct.pack("<16xQ10I", self.capture.device.ticks(at), *rates)

    def pcie(self, at, values):
        self.device["pcie.data"] += struct.pack("<Q4x21I", DEVICE_UPTIME_NS + at, *values)

    def hccs(self, at, sent, received):
        self._line("hccs.data", at, sent, received)

    def port(self, stem, at, megabits, received, sent, *port):
        """Each direction has packets and bytes a second, then packets, bytes, errors and drops."""
        self._line(f"{stem}.data", at, megabits, *received, *sent, *port)

    def media(self, at, unit, kind, engine, busy_us, frames, percent):
        self._line(
            "dvpp.data",
            at,
            unit,
            kind,
            engine,
            busy_us,
            frames,
            f"{percent}%",
            *"1 1 5% 1 1".split(),
        )

    def _soc(self, function, at, unit, body, link=0):
        ticks = self.capture.device.ticks(at)
        head = struct.pack("<HH4xQ2xH12x", function | link << 10, STARS_MAGIC, ticks, unit)
        self.device["stars_soc_profile.data"] += head + body.ljust(32, b"\0")

    def die_link(self, at, die, sizes):
        self._soc(25, at, die, struct.pack("<8I", *sizes))

    def accelerator(self, at, unit, read, write, reads_waiting, writes_waiting):
        self._soc(26, at, unit, struct.pack("<4Q", write, read, writes_waiting, reads_waiting))

    def chip_link(self, at, kind, link, first, second):
        self._soc(27, at, link, struct.pack("<2Q", first, second), kind)

    def levels(self, at, l2_buffer, memory_agent):
        self._soc(28, at, 0, struct.pack("<H", l2_buffer | memory_agent << 3))

    def translation(self, task, misses, requests, first_hits, second_hits):
        counts = (misses, requests, 7, first_hits, second_hits, 0, 0, 0)
        self.device["socpmu.data"] += struct.pack("<8x4H8Q", 0, 2, task, 2, *counts)

    def write(self, folder, slice_bytes=None):
        self.capture.write(folder)
        device = folder / "device_0"
        for part, suffix, files in ((folder / "host", "", self.host), (device, ".0", self.device)):
            edit_json(part / f"info.json{suffix}", lambda fields: fields.update(self.machine))
            for stem, data in files.items():
                if data:
                    write_slices(part / "data", stem + suffix, data, slice_bytes)
                else:
                    write_file(part / "data" / f"{stem}{suffix}.slice_0", data)
        cpus = {"ctrl_cpu": "0", "ai_cpu": "1,2"}
        edit_json(device / "info.json.0", lambda fields: fields["DeviceInfo"][0].update(cpus))
        uptime, ticks = DEVICE_UPTIME_NS + CLOCK_SYNC_NS, self.capture.device.ticks(CLOCK_SYNC_NS)
        write_file(device / "dev_start.log.0", f"clock_monotonic_raw: {uptime}\ncntvct: {ticks}\n")
        return folder
