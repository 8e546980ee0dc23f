"""Captures of the chips whose logs differ from the 910B's, written byte by byte."""

import struct

from helpers.capture_builder import HOST_MAGIC, MS, STARS_MAGIC, US, Chip
from helpers.sample_builder import Sampled

ASCEND_310 = Chip(platform=0, timer_mhz=50, core_mhz=680, cube_cores=2, vector_cores=0)
ASCEND_910A = Chip(platform=1, timer_mhz=100, core_mhz=1000, cube_cores=32, vector_cores=0)
ASCEND_310P = Chip(platform=4, timer_mhz=50, core_mhz=1000, cube_cores=8, vector_cores=7)
ASCEND_950 = Chip(platform=15, timer_mhz=50, core_mhz=1000, cube_cores=32, vector_cores=64)
STREAM = 2
# When each of the three kernels starts. They are launched with 8 blocks.
STARTS = [MS + 30 * US + number * 40 * MS for number in range(3)]


class OnChip(Sampled):
    """The host's records of three kernels, and a device that has recorded nothing yet."""

    def __init__(self, chip):
        super().__init__(chip)
        self.capture.device.files.clear()
        self.ticks = self.capture.device.ticks

    def add(self, stem, size, layout, *values):
        self.device[stem] += struct.pack(f"<{layout}", *values).ljust(size, b"\0")

    def hwts_task(self, start, end, task, on_vector=False):
        stem, entry = ("hwts.aiv_data", 2) if on_vector else ("hwts.data", 0)
        for function, at in enumerate((start, end)):
            sequence = len(self.device[stem]) // 64 % 16
            head = (sequence << 4 | function, entry, STARS_MAGIC)
            self.add(stem, 64, "BBH2xHQI", *head, task, self.ticks(at), STREAM)

    def hwts_counters(self, task, cycles, counts, stem="aicore.data"):
        self.add(stem, 128, "2xH2xH8xQ8x8QI", STARS_MAGIC, task, cycles, *counts, STREAM)

    def firmware_task(self, task, **states):
        for name, at in states.items():
            state = ("waiting", "running", "complete", "pending").index(name) + 1
            self.add(
                "ts_track.data", 32, "BBH4x4HQ", 1, 3, 32, 0, state, STREAM, task, self.ticks(at)
            )

    def firmware_counters(self, task, cycles, counts, blocks):
        fields = (1, 4, 112, STREAM, task, *counts, cycles, blocks)
        self.add("aicore.data", 112, "BBH6x2H10x9Q8xH", *fields)

    def wide_log(self, start, end, task, function=0, entry=0, part=b""):
        for step, at in enumerate((start, end)):
            head = (function + step | entry << 10, STARS_MAGIC, task, self.ticks(at))
            self.add("stars_soc.data", 32, "HHIQ16s", *head, part)

    def wide_counters(self, start, end, task, cycles=0, counts=(0,) * 10, block=None):
        """A task's, or with `block`, which is its number and its core, one block's."""
        head = (42 if block is None else 41, STARS_MAGIC, task, cycles, place(*block or (0, 0)))
        times = (self.ticks(start), self.ticks(end))
        self.add("ffts_profile.data", 128, "HHIQ16s12Q", *head, *counts, *times)


def place(block, core):
    """On a vector core, which is the kernel's main kind."""
    return struct.pack("<xB2xBB4xH4x", 1, 1, core, block)


def old_queue_events(as_text):
    """Two batches, as drivers from before aicpu.data report them."""
    capture = Sampled()
    for turn, size in ((1, 14), (2, 9)):
        ticks = capture.capture.device.ticks(turn * 32 * MS)
        line = b"[%d] Last queue dequeue, source:iterator, index:%d, size:%d\n\0" % (
            ticks,
            turn,
            size,
        )
        fields = (HOST_MAGIC, 100, ticks, b"Last dequeue", b"iterator", turn, size)
        other = b"[%d] Get next, index:%d\0" % (ticks, turn)
        capture.device["DATA_PREPROCESS.DP"] += (
            line + other if as_text else struct.pack("<HH4xQ16s64sQQ16x", *fields)
        )
    return capture


def queue_driven_model(is_old):
    """Model 7 runs from 2 to 5 ms and from 8 to 12, and only the AI CPU marks that."""
    capture = running_310p()
    for index, tag, millis in ((1, 0, 2), (1, 1, 5), (2, 0, 8), (2, 1, 12)):
        mark = (capture.ticks(millis * MS), index, 7, tag)
        if is_old:
            capture.add("DATA_PREPROCESS.AICPU_MODEL", 64, "HH4xQQIH", HOST_MAGIC, 61, *mark)
        else:
            capture.add("aicpu.data", 256, "HHI4xIQQIH", HOST_MAGIC, 6000, 2, 24, *mark)
    return capture


def add_firmware_copies(capture, states):
    """Each state is a task, 0 to 2 for its receipt, start or end, and microseconds."""
    for task, state, micros in states:
        fields = (1, 11, 40, capture.capture.device.ticks(MS + micros * US), STREAM, task, state)
        capture.device["ts_track.data"] += struct.pack("<BBH4xQHHB19x", *fields)
    return capture


def running_310p():
    capture = OnChip(ASCEND_310P)
    for task, start in enumerate(STARTS):
        capture.hwts_task(start, start + 20 * US, task)
    return capture


def running_950():
    capture = OnChip(ASCEND_950)
    for task, start in enumerate(STARTS):
        capture.wide_log(start, start + 20 * US, task, entry=1)
    return capture


def running_310():
    capture = OnChip(ASCEND_310)
    for task, start in enumerate(STARTS):
        capture.firmware_task(task, running=start, complete=start + 20 * US)
    return capture
