"""Writes raw captures record by record. It shares nothing with the C++ that reads them.

Times are nanoseconds since recording began. Multiples of 500 are whole ticks of every timer here,
so a test can work out the exported times by adding WALL_START_NS.
"""

import hashlib
import json
import struct
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction

WALL_START_NS = 1_750_000_000_000_000_000
MONOTONIC_START_NS = 5_000_000_000_000
HOST_START_TICKS, DEVICE_START_TICKS = 700_000_000_000, 300_000_000_000
US, MS = 1000, 1_000_000
CLOCK_SYNC_NS = -500 * US  # The collector reads the timers before recording begins.

ACL, MODEL, NODE, RUNTIME = 20000, 15000, 10000, 5000
HOST_MAGIC, STARS_MAGIC = 0x5A5A, 0x6BD3
EVENT_MARK = 2**64 - 1
NEW_DRIVER, OLD_DRIVER = 0x072418, 0x071F0D  # Only new ones report flips.
STREAM_DESTROYED = 0xFFFF
THREAD = 4243

TASK_TYPES = {
    "KERNEL_AICORE": 0,
    "KERNEL_AICPU": 1,
    "EVENT_RECORD": 2,
    "EVENT_WAIT": 3,
    "MEMCPY_ASYNC": 5,
    "MAINTENANCE": 6,
    "FFTS_PLUS": 52,
    "KERNEL_AIVEC": 66,
    "FLIP_TASK": 98,
    "KERNEL_MIX_AIC": 108,
    "KERNEL_MIX_AIV": 109,
}
# Types in the device's log.
CORE_ENTRY, CPU_ENTRY, PLACEHOLDER_ENTRY, RECORD_ENTRY, WAIT_ENTRY, COPY_ENTRY = 0, 1, 3, 4, 5, 11


@dataclass(frozen=True)
class Chip:
    platform: int
    timer_mhz: int
    core_mhz: int
    cube_cores: int
    vector_cores: int


ASCEND_910B = Chip(platform=5, timer_mhz=50, core_mhz=1800, cube_cores=20, vector_cores=40)
ASCEND_310B = Chip(platform=7, timer_mhz=48, core_mhz=1250, cube_cores=1, vector_cores=1)


@dataclass(frozen=True)
class Core:
    """How each kind of record spells one kind of kernel."""

    task_type: str
    node_type: int
    on_vector: bool = False
    subtask_type: int | None = None


CUBE = Core("KERNEL_AICORE", 0)
CPU = Core("KERNEL_AICPU", 1)
VECTOR = Core("KERNEL_AIVEC", 2, on_vector=True)
CUBE_LED = Core("KERNEL_MIX_AIC", 4, subtask_type=6)
VECTOR_LED = Core("KERNEL_MIX_AIV", 5, on_vector=True, subtask_type=7)


@dataclass(frozen=True)
class Tensor:
    shape: tuple
    data_type: int = 1
    format: int = 2
    is_output: bool = False

    def pack(self):
        shape = (*self.shape, *[0] * (8 - len(self.shape)))
        return struct.pack("<11I", self.is_output, self.format, self.data_type, *shape)


def write_file(path, data):
    """Writes a file, and the .done file by which the collector declares it complete."""
    data = data.encode() if isinstance(data, str) else data
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    path.with_name(path.name + ".done").write_text(f"filesize:{len(data)}\n")


def write_slices(folder, stem, data, slice_bytes=None):
    step = slice_bytes or len(data)
    for number, at in enumerate(range(0, len(data), step)):
        write_file(folder / f"{stem}.slice_{number}", data[at : at + step])


class Host:
    def __init__(self, frequency):
        self.frequency = frequency  # As info.json spells it, in MHz; empty on some x86 hosts.
        self.files = defaultdict(list)
        self.names = {}
        self.types = {(RUNTIME, number): name for name, number in TASK_TYPES.items()}
        self.types[NODE, 5] = "launch"

    def ticks(self, ns):
        if not self.frequency:
            return MONOTONIC_START_NS + ns
        return HOST_START_TICKS + int(ns * Fraction(self.frequency) / 1000)

    def hash(self, name):
        name = name.encode() if isinstance(name, str) else name
        number = int.from_bytes(hashlib.sha256(name).digest()[:8], "little")
        self.names[number] = name
        return number

    def type_number(self, level, name):
        if isinstance(name, int):
            return name
        for (known_level, number), known_name in self.types.items():
            if (known_level, known_name) == (level, name):
                return number
        number = (0x30000 if level == ACL else 0x10000) + len(self.types)
        self.types[level, number] = name
        return number

    def call(self, level, name, begin, end, *, item=0, thread=THREAD, request=0, life="aging"):
        """`name` may be a number without a name. With no `end`, this is one event of a pair."""
        head = struct.pack(
            "<HHIII", HOST_MAGIC, level, self.type_number(level, name), thread, request
        )
        end_ticks = EVENT_MARK if end is None else self.ticks(end)
        record = head + struct.pack("<QQQ", self.ticks(begin), end_ticks, item)
        self.files[f"{life}.api_event.data"].append((begin if end is None else end, record))

    def info(self, stem, level, kind, at, payload, *, thread=THREAD, life="aging"):
        head = struct.pack("<HHIIIQ", HOST_MAGIC, level, kind, thread, len(payload), self.ticks(at))
        size = 64 if stem.startswith("compact.") else 256
        self.files[f"{life}.{stem}"].append((at, (head + payload).ljust(size, b"\0")))

    def launch(self, at, kind, stream, task, *, device=0, name=None, blocks=None, flip=0, **where):
        """`blocks` is (count, partner ratio), which only the 40-byte form of the record has."""
        payload = struct.pack("<4HQ", device, stream, task, flip, TASK_TYPES[kind])
        payload += struct.pack("<Q", self.hash(name) if name else 0)
        if blocks:
            payload += struct.pack("<HHB11x", blocks[0], 64, blocks[1])
        self.info("compact.task_track", RUNTIME, 802, at, payload, **where)

    def node(self, at, name, op_type, core, blocks, ratio=0, hf32=False, **where):
        fields = (self.hash(name), core.node_type, self.hash(op_type), blocks, ratio, hf32)
        self.info("compact.node_basic_info", NODE, 0, at, struct.pack("<QIQHHI", *fields), **where)

    def tensors(self, at, name, tensors, **where):
        for first in range(0, len(tensors), 5):
            part = tensors[first : first + 5]
            payload = struct.pack("<QI", self.hash(name), len(part))
            payload += b"".join(tensor.pack() for tensor in part)
            self.info("additional.tensor_info", NODE, 1, at, payload.ljust(232, b"\0"), **where)

    def attributes(self, at, name, text, **where):
        payload = struct.pack("<QIQ", self.hash(name), 0, self.hash(text))
        self.info("compact.node_attr_info", NODE, 9, at, payload, **where)

    def contexts(self, at, name, ids, **where):
        payload = struct.pack(f"<QI{len(ids)}I", self.hash(name), len(ids), *ids)
        self.info("additional.context_id_info", NODE, 4, at, payload.ljust(232, b"\0"), **where)

    def copy(self, at, size, size_per_task, direction, **where):
        payload = struct.pack("<QQH", size, size_per_task, direction)
        self.info("compact.memcpy_info", RUNTIME, 801, at, payload, **where)

    def streams(self):
        data = {stem: in_time_order(records) for stem, records in self.files.items()}
        data["unaging.additional.hash_dic"] = b"".join(
            b"%d:%s\n" % entry for entry in self.names.items()
        )
        data["unaging.additional.type_info_dic"] = "".join(
            f"{level}_{number}:{name}\n" for (level, number), name in self.types.items()
        ).encode()
        return data


def in_time_order(records):
    return b"".join(record for _, record in sorted(records, key=lambda pair: pair[0]))


class Device:
    def __init__(self, number, chip, pack_ids):
        self.number, self.chip, self.pack_ids = number, chip, pack_ids
        self.files = defaultdict(list)

    def ticks(self, ns):
        return DEVICE_START_TICKS * (self.number + 1) + ns * self.chip.timer_mhz // 1000

    def _add(self, stem, at, record, size):
        self.files[f"{stem}.data.{self.number}"].append((at, record.ljust(size, b"\0")))

    def _head(self, function, entry, stream, task):
        sequence = len(self.files[f"stars_soc.data.{self.number}"]) % 16
        ids = self.pack_ids(stream, task, entry)
        return struct.pack("<4H", function | sequence << 6 | entry << 10, STARS_MAGIC, *ids)

    def task(self, start, end, stream, task, entry=CORE_ENTRY):
        for function, at in enumerate((start, end)):
            record = self._head(function, entry, stream, task) + struct.pack("<Q", self.ticks(at))
            self._add("stars_soc", at, record, 64)

    def subtask(self, start, end, stream, task, subtask_type, context=0):
        for function, at in enumerate((start, end), 34):
            body = struct.pack("<QHHH", self.ticks(at), subtask_type, context, 0x8000)
            self._add("stars_soc", at, self._head(function, 0, stream, task) + body, 64)

    def counters(
        self,
        start,
        end,
        stream,
        task,
        core,
        cycles,
        counts,
        *,
        block_on_vector=None,
        overflowed=False,
    ):
        """A task's counters, or with `block_on_vector` those of one block on that kind of core."""
        is_block = block_on_vector is not None
        if self.chip is ASCEND_310B:
            dispatch = 5
        else:
            dispatch = 4 if core.subtask_type else int(core.on_vector)
        flags = dispatch << 13 | bool(block_on_vector)
        record = self._head(41 if is_block else 40, 0, stream, task)
        record += struct.pack(
            "<8x3H10xQ8x", (core.subtask_type or 0) | overflowed << 10, 0, flags, cycles
        )
        record += struct.pack("<10Q", *counts, self.ticks(start), self.ticks(end))
        self._add("ffts_profile", end, record, 128)

    def _scheduler(self, tag, at, *fields):
        self._add("ts_track", at, struct.pack("<BBH4xQ4H", 1, tag, 40, self.ticks(at), *fields), 40)

    def flip(self, at, stream, task, number):
        self._scheduler(14, at, stream, number, 0, task)

    def block_count(self, at, stream, task, blocks, ratio=0):
        self._scheduler(15, at, stream, task, blocks, ratio)

    def l2_cache(self, at, stream, task, counts):
        self._add("l2_cache", at, struct.pack("<4H8Q", 0, stream, task, 0, *counts), 72)

    def power(self, changes, *, stem="lpmFreqConv", quantity=0):
        for first in range(0, len(changes), 55):
            part = changes[first : first + 55]
            body = b"".join(struct.pack("<QI4x", self.ticks(at), value) for at, value in part)
            self._add(stem, part[0][0], struct.pack("<II", len(part), quantity) + body, 888)

    def streams(self):
        return {stem: in_time_order(records) for stem, records in self.files.items() if records}


def ids_as_they_are(stream, task, _entry):
    return stream, task


def ids_expanded(stream, task, entry):
    if entry in (PLACEHOLDER_ENTRY, RECORD_ENTRY):
        return stream, task
    return 0x8000 | task & 0x7FFF, task & 0x8000 | stream


def ids_with_high_bits_moved(stream, task, _entry):
    return stream | 0x1000 | task & 0xE000, task & 0x1FFF


def ids_with_low_bits_traded(stream, task, _entry):
    return 0x2000 | task & 0xFFF, task & 0xF000 | stream


class Capture:
    """A capture under construction. `kernel` writes all the records of one operator."""

    def __init__(
        self,
        chip=ASCEND_910B,
        *,
        driver=NEW_DRIVER,
        level="l1",
        devices=(0,),
        host_mhz="100.000000",
        pack_ids=ids_as_they_are,
    ):
        self.chip, self.driver, self.level = chip, driver, level
        self.host = Host(host_mhz)
        self.devices = {number: Device(number, chip, pack_ids) for number in devices}
        self.device = self.devices[devices[0]]
        self.now = MS
        self.kernels = 0
        self.next_task = defaultdict(int)
        self.options = {
            "profLevel": level,
            "profiling_mode": "def_mode",
            "stars_acsq_task": "on",
            "ai_core_profiling": "off",
            "aiv_profiling": "off",
            "aicore_sampling_interval": 10,
            "aiv_sampling_interval": 10,
            "llc_profiling": "read",
            "l2CacheTaskProfilingEvents": "",
            "devices": ",".join(map(str, devices)),
        }
        for prefix in ("ai_core", "aiv"):
            for option in ("metrics", "profiling_events", "profiling_mode"):
                self.options[f"{prefix}_{option}"] = ""
        if pack_ids is ids_expanded:
            self.host.info(
                "compact.expand_stream_spec", RUNTIME, 804, US, b"\1\0\0\0", life="unaging"
            )

    def count(self, cube, vector=None, mode="task-based"):
        """Turns core counters on. `cube` and `vector` are each a group's name and its events."""
        for prefix, (group, events) in (("ai_core", cube), ("aiv", vector or cube)):
            self.options[f"{prefix}_profiling"] = "on"
            self.options[f"{prefix}_profiling_mode"] = mode
            self.options[f"{prefix}_metrics"] = group
            self.options[f"{prefix}_profiling_events"] = ",".join(map(hex, events))
        return self

    def take_task_id(self, stream, device=0):
        task = self.next_task[device, stream]
        self.next_task[device, stream] = (task + 1) % 0xFFFF
        return task

    def kernel(
        self,
        name,
        core=VECTOR,
        *,
        op_type=None,
        stream=2,
        device=0,
        blocks=8,
        ratio=0,
        delay=30 * US,
        duration=20 * US,
        step=100 * US,
        tensors=(),
        attributes=None,
        hf32=False,
        in_node=True,
        blocks_in_track=False,
        flip=0,
        **where,
    ):
        """Launches at `now`, runs `delay` later, and moves `now` on. Returns the id and start."""
        host, at, task = self.host, self.now, self.take_task_id(stream, device)
        self.now += step
        self.kernels += 1
        host.call(ACL, "aclrtLaunchKernel", at, at + 9 * US + self.kernels % 3 * 500, **where)
        if in_node:
            host.call(NODE, "launch", at + US, at + 8 * US, item=host.hash(name), **where)
            if self.level != "l0":
                host.node(at + 2 * US, name, op_type or name, core, blocks, ratio, hf32, **where)
            host.tensors(at + 2 * US, name, tensors, **where)
            if attributes:
                host.attributes(at + 2 * US, name, attributes, **where)
            if core.subtask_type:
                host.contexts(at + 2 * US, name, [0], **where)
        track = {"device": device, "name": name, "flip": flip}
        track["blocks"] = (blocks, ratio) if blocks_in_track else None
        host.launch(at + 4 * US, core.task_type, stream, task, **track, **where)
        self.run(self.devices[device], at + delay, duration, stream, task, core, blocks * ratio)
        return task, at + delay

    def run(self, device, start, duration, stream, task, core, partner_blocks=0):
        end = start + duration
        device.task(start, end, stream, task, CPU_ENTRY if core is CPU else CORE_ENTRY)
        if core.subtask_type:
            device.subtask(start + 500, end - 500, stream, task, core.subtask_type)
        if core is CPU or self.options["ai_core_profiling_mode"] != "task-based":
            return
        span = (start + US, end - US, stream, task, core)
        for block in range(partner_blocks):
            counts = distinct_counts(self.kernels + block, 9)
            device.counters(*span, 20_000 + 70 * block, counts, block_on_vector=not core.on_vector)
        if core.subtask_type:  # The leading core reports blocks too, which its total includes.
            device.counters(*span, 999, distinct_counts(1, 1), block_on_vector=core.on_vector)
        device.counters(*span, 200_000 + 1013 * self.kernels, distinct_counts(self.kernels, 97))

    def other_task(self, api, kind, entry, *, stream=2, duration=2 * US, thread=THREAD):
        at, task = self.now, self.take_task_id(stream)
        self.now += 100 * US
        self.host.call(ACL, api, at, at + 6 * US, thread=thread)
        self.host.launch(at + 2 * US, kind, stream, task, thread=thread)
        self.device.task(at + 30 * US, at + 30 * US + duration, stream, task, entry)

    def mark_range(self, name, begin, end):
        """A range that the program pushed and popped, on the thread that launches."""
        host = self.host
        fields = (4242, THREAD, 0, 1, host.ticks(begin), host.ticks(end), name.encode())
        host.info("additional.msproftx", 20500, 0, end, struct.pack("<12x4I12x2Q20x156s", *fields))

    def flip(self, stream, number, *, device=0, thread=THREAD):
        """The task by which a stream announces that its ids have wrapped, or that it has ended."""
        task = self.take_task_id(stream, device)
        self.host.launch(
            self.now, "FLIP_TASK", stream, task, device=device, flip=number, thread=thread
        )
        self.devices[device].flip(self.now + 30 * US, stream, task, number)
        self.now += 100 * US
        if number == STREAM_DESTROYED:
            self.next_task[device, stream] = 0

    def write(self, folder, slice_bytes=None):
        for device in (None, *self.devices.values()):
            part = folder / (f"device_{device.number}" if device else "host")
            self._write_metadata(part, device)
            (part / "data").mkdir()
            for stem, data in (device or self.host).streams().items():
                if data:
                    write_slices(part / "data", stem, data, slice_bytes)
        return folder

    def _write_metadata(self, part, device):
        suffix = f".{device.number}" if device else ""
        machine = {
            "version": "1.0",
            "platform_version": str(self.chip.platform),
            "drvVersion": self.driver,
            "pid": "4242",
            "pid_name": "generated",
            "hostname": "generated-host",
            "hostUid": "7",
            "rank_id": -1,
            "memoryTotal": 1 << 24,
            "netCard": [],
            "devices": str(device.number) if device else "",
            "CPU": [{"Id": 0, "Frequency": self.host.frequency}],
            "DeviceInfo": [],
        }
        cores = {
            "hwts_frequency": f"{self.chip.timer_mhz:.6f}",
            "aic_frequency": str(self.chip.core_mhz),
            "aiv_frequency": str(self.chip.core_mhz),
            "ai_core_num": self.chip.cube_cores,
            "aiv_num": self.chip.vector_cores,
            "ai_cpu_core_num": 6,
        }
        if device:
            machine["DeviceInfo"].append({"id": device.number, **cores})
        write_file(part / f"info.json{suffix}", json.dumps(machine))
        options = self.options | {"devices": str(device.number) if device else "64"}
        write_file(part / "sample.json", json.dumps(options))
        for name, key, at in (("start", "Begin", 0), ("end", "End", self.now + 10 * MS)):
            times = {
                f"collectionTime{key}": str((WALL_START_NS + at) // 1000),
                "clockMonotonicRaw": str(MONOTONIC_START_NS + at),
            }
            write_file(part / f"{name}_info{suffix}", json.dumps(times))
        reading = f"clock_monotonic_raw: {MONOTONIC_START_NS + CLOCK_SYNC_NS}\ncntvct: {{}}\n"
        title = f"[Device{device.number}]\n" if device else "[Host]\n"
        host_reading = title + reading.format(self.host.ticks(CLOCK_SYNC_NS)) + "cntvct_diff: 0\n"
        write_file(part / f"host_start.log{suffix}", host_reading)
        if device:
            write_file(part / f"dev_start.log{suffix}", reading.format(device.ticks(CLOCK_SYNC_NS)))


def distinct_counts(seed, scale):
    """Eight counts that all differ, so that a metric that reads the wrong slot is wrong."""
    return [scale * (weight + seed) for weight in (811, 523, 307, 419, 1103, 211, 1301, 59)]
