"""Collectives that the AI CPU drives, on the chips that name or number their tasks differently."""

import struct
from functools import partial

from helpers.capture_edits import only_slice, records, rewrite
from helpers.chip_scenarios import OFFLOAD_DIFFERS, UNCOMPARED, on_chip
from helpers.simulated_scenarios import EAGER, RDMA_ENDS_AT_THE_WRONG_TASK, SCHEDULED

KERNEL, BOUNDARY, TRANSFERS = 0, 12, 13
SLOTS = (24, 140)
AI_CPU = "--collectives aicpu --ranks 8 --tensor-parallel 4 --layers 1"
FUSED = "--collectives fused --ranks 8 --tensor-parallel 4 --layers 1"
# At level 0, no record has the phases of a kernel, and on the 950 none has a task's stream.
NO_PHASES = ("no such table: AiCpuData",)
NO_STREAMS = ("KfcTask", "Can not match any master task")


def kind_of(record):
    return struct.unpack_from("<I", record, 4)[0]


def report_boundaries(chip, capture):
    """Says which tasks start and end each fused collective, so the vendor finds its main stream."""

    def ids(stream, task):
        return struct.pack("<I", task) if chip == "950" else struct.pack("<HH", stream, task)

    path, edited, on_main_stream = only_slice(capture, "aicpu.data"), [], []
    for record in records(path, 256):
        edited.append(record)
        for at in SLOTS if kind_of(record) == TRANSFERS else ():
            group, ticks, task, stream, plane = struct.unpack_from("<16xQ24xQ32xI4xHH", record, at)
            if group and plane == 0:
                on_main_stream.append((ticks, ids(stream, task)))
        # A kernel's record follows those of its tasks.
        if kind_of(record) == KERNEL and on_main_stream:
            kernel = ids(*struct.unpack_from("<HH", record, 24))
            for end, (ticks, task) in enumerate((on_main_stream[0], on_main_stream[-1])):
                head = struct.pack("<HHI4xIQ", 0x5A5A, 6000, BOUNDARY, 10, ticks)
                edited.append((head + kernel + task + struct.pack("<H", end)).ljust(256, b"\0"))
            on_main_stream = []
    rewrite(path, edited)


def use_unified_bus(capture):
    """The 950's library gives that link and transport to each task with another rank."""
    path = only_slice(capture, "aicpu.data")
    parts = records(path, 256)
    for record in parts:
        for at in SLOTS if kind_of(record) == TRANSFERS else ():
            if len(set(struct.unpack_from("<24xII", record, at))) == 2:
                struct.pack_into("BB", record, at + 102, 7, 3)
    rewrite(path, parts)


def edit_for_turns(chip, capture):
    UNCOMPARED[chip](capture)
    if chip != "910b":
        report_boundaries(chip, capture)


DRIVEN = {
    f"{chip}-turns": on_chip(
        chip,
        "--collectives fused --all-sources --layers 1 --steps 1",
        EAGER,
        OFFLOAD_DIFFERS if chip == "950" else None,
        edit=partial(edit_for_turns, chip),
    )
    for chip in ("910b", "310p", "950")
}
for chip in ("310p", "950"):
    DRIVEN[f"{chip}-ai-cpu"] = on_chip(chip, AI_CPU, (*EAGER, SCHEDULED), rank=5)
    DRIVEN[f"{chip}-ai-cpu-across-hosts"] = on_chip(
        chip,
        "--collectives aicpu --ranks 8 --ranks-per-host 2 --pipeline-parallel 2 --layers 1",
        (*EAGER, SCHEDULED),
        RDMA_ENDS_AT_THE_WRONG_TASK,
        rank=2,
    )
    DRIVEN[f"{chip}-ai-cpu-level-0"] = on_chip(
        chip,
        "--collectives aicpu --level 0 --ranks 4 --layers 1",
        ("op_summary.csv", "msprof.db/COMMUNICATION_TASK_INFO", SCHEDULED),
        errors=NO_STREAMS if chip == "950" else NO_PHASES,
    )
    DRIVEN[f"{chip}-fused"] = on_chip(
        chip, FUSED, (*EAGER, SCHEDULED, "aicpu.csv"), edit=partial(report_boundaries, chip)
    )
DRIVEN["950-fused-level-0"] = on_chip(
    "950",
    "--collectives fused --level 0 --job serve --layers 1",
    ("op_summary.csv", SCHEDULED),
    errors=NO_STREAMS,
)
DRIVEN["950-unified-bus"] = on_chip("950", AI_CPU, (*EAGER, SCHEDULED), edit=use_unified_bus)
