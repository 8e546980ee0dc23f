"""Adds sampled sources to a generated capture. Like capture_builder, it shares nothing with the
C++ that reads them, and times are nanoseconds since recording began."""

import json
import struct
from collections import defaultdict

from helpers.capture_builder import (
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
CARDS = [
    {"netCardName": "eth0", "speed": 1000},
    {"netCardName": "lo", "speed": -1},
    {"netCardName": "eth1", "speed": 1000},
]
MEMORY_FIELDS = [
    "MemTotal",
    "MemFree",
    "Buffers",
    "Cached",
    "Shmem",
    "CommitLimit",
    "Committed_AS",
    "HugePages_Total",
    "HugePages_Free",
]
HEADERS = {
    "hccs.data": "timestamp tx rx\n",
    "nic.data": "timestamp bandwidth rxPacket/s\n",
    "dvpp.data": "timestamp dvpp_id engine_type\n",
}


def edit_json(path, change):
    fields = json.loads(path.read_text())
    change(fields)
    write_file(path, json.dumps(fields))


def process_status(pid, name, ticks, core=0):
    """A line of /proc/PID/stat, with the ticks of user, system, and the same of children."""
    fields = ["S", *range(4, 14), *ticks, *range(18, 39), core, *range(40, 53)]
    return f"{pid} ({name}) {' '.join(map(str, fields))}\n"


def cpu_line(name, ticks):
    return f"{name} {' '.join(map(str, ticks))}\n"


class Sampled:
    """A capture of one device and three kernels, to which a test adds samples."""

    def __init__(self, chip=ASCEND_910B, version="1.0"):
        self.capture = Capture(chip)
        self.tasks = [self.capture.kernel(f"kernel_{n}", step=40 * MS)[0] for n in range(3)]
        self.options = self.capture.options
        self.options["hbm_profiling_events"] = "read,write"
        self.options["qosEvents"] = "0:AIC_DAT,1:SDMA"
        self.options["npuEvents"] = "SMMU:0x2,0x8a,0x8b,0x8c,0x8d"
        self.options["ai_ctrl_cpu_profiling_events"] = "0x11,0x8"
        self.options["ts_cpu_profiling_events"] = "0x11,0x8"
        self.options["host_disk_freq"] = 50
        self.machine = {"version": version, "cpuNums": 16, "sysClockFreq": 100, "netCard": CARDS}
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
            "1 1 5% 1 1",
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

    def core(self, at, core, cycles, counts):
        record = struct.pack("<B7x10QBB6x", 1, *counts, cycles, DEVICE_UPTIME_NS + at, 8, core)
        self.device["ffts_profile.data"] += record

    def _on_host(self, stem, text):
        self.host[f"host_{stem}.data"] += text.encode()

    def host_threads(self, at, threads, name="python"):
        """`threads` gives the ticks so far and the core, by thread id."""
        now = MONOTONIC_START_NS + at
        lines = [
            process_status(thread, name, (ticks - ticks // 3, ticks // 3, 7, 9), core)
            for thread, (ticks, core) in threads.items()
        ]
        self._on_host("cpu", f"time {now}\n{now // 10**7 / 100:.2f} 17.00\n{''.join(lines)}")

    def host_memory(self, at, pages):
        self._on_host("mem", f"{MONOTONIC_START_NS + at} 9000000 {pages} 70 7 0 300 0\n")

    def host_network(self, at, **cards):
        self._on_host("network", f"time {MONOTONIC_START_NS + at}\n")
        for name, (received, sent) in cards.items():
            self._on_host("network", f"{name:>6}: {received} 1 2 3 4 5 6 7 {sent} 1 2 3 4 5 6 7\n")

    def host_disk(self, at, read, written, waiting):
        if "host_disk.data" not in self.host:
            self._on_host("disk", f"start_time {MONOTONIC_START_NS + at}\n")
        self._on_host("disk", "12:00:00 Total DISK READ : 1.00 K/s | Total DISK WRITE : 0.00 B/s\n")
        self._on_host("disk", f"12:00:00  4242 be/4 me  {read} {written} {waiting} python\n")

    def system_call(self, at, micros, name, thread=None):
        caller = f"python/{thread} " if thread else ""
        start = (77_000 * MS + at) / MS
        self._on_host(
            "syscall", f"{start:.3f} ({micros / 1000:6.3f} ms): {caller}{name}(fd: 3) = 0\n"
        )

    def thread_call(self, at, micros, name, thread, resumed=False):
        call = f"<... {name} resumed> )" if resumed else f"libc.so->{name}(0x7f, 0)"
        seconds, ns = divmod(WALL_START_NS + at, 10**9)
        line = f"[pid {thread}] {seconds}.{ns // 1000:06} {call} = 0 <{micros / 1e6:.6f}>\n"
        self._on_host("pthreadcall", line)

    def _reading(self, stem, at, text, on_host):
        files, start = (
            (self.host, MONOTONIC_START_NS) if on_host else (self.device, DEVICE_UPTIME_NS)
        )
        files[stem] += f"TimeStamp:{start + at}\nIndex:0\nDataLen:{len(text)}\n{text}\n".encode()

    def cpu_times(self, at, cores, on_host=False):
        """Each core has the ten counts of /proc/stat."""
        text = cpu_line("cpu ", map(sum, zip(*cores, strict=True)))
        text += "".join(cpu_line(f"cpu{number}", ticks) for number, ticks in enumerate(cores))
        self._reading("host_sys_cpu.data" if on_host else "SystemCpuUsage.data", at, text, on_host)

    def system_memory(self, at, amounts, on_host=False):
        text = "".join(
            f"{field}:   {amount}{'' if 'Huge' in field else ' kB'}\nSwap{field}: 5 kB\n"
            for field, amount in zip(MEMORY_FIELDS, amounts, strict=True)
        )
        self._reading("host_sys_mem.data" if on_host else "Memory.data", at, text, on_host)

    def process(self, at, pid, name, ticks, all_ticks, pages, on_host=False):
        label = f"ProcessName:{name}\n"
        text = process_status(pid, name, ticks) + label + cpu_line("cpu ", [all_ticks, *[0] * 9])
        self._reading(f"{pid}-CpuUsage.data", at, text, on_host)
        self._reading(
            f"{pid}-Memory.data", at, "{} {} {} 4 0 6 0\n".format(*pages) + label, on_host
        )

    def cpu_event(self, at, core, event, count, function, module="/usr/lib/libc.so"):
        seconds, ns = divmod(DEVICE_UPTIME_NS + at, 10**9)
        self.device["ai_ctrl_cpu.data"] += (
            f"   my worker 17/18 [{core:03}] {seconds}.{ns // 1000:06}:  {count} {event}: \n"
            f"\t   ffff10 {function} ({module})\n\t   ffff20 main+0x4 (/bin/worker)\n\n"
        ).encode()

    def scheduler_events(self, address, cycles, instructions, short=False):
        layout, unused = ("<II80xIIQ10Q", 3) if short else ("<II160xQQQ14Q", 5)
        events = (0x11, cycles, 0x8, instructions, *[0, 9] * unused)
        self.device["tscpu.data"] += struct.pack(layout, 0xABABABAB, 0, 0, address, 1, *events)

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
