"""That each of the vendor's keys has a test of its values, and tests that fit nowhere else."""

import importlib
import json
import struct

import pytest
from helpers.capture_builder import CLOCK_SYNC_NS, CPU, MODEL, MS, NODE, US, WALL_START_NS
from helpers.chip_builder import ASCEND_910A, STARTS, OnChip
from helpers.harness import export, nanoseconds, npuprof
from helpers.keys import JOBS, VENDOR_KEYS, checks, keys_of
from helpers.perfetto_reader import Trace
from helpers.sample_builder import MIB, Sampled
from helpers.sample_harness import cells
from helpers.simulated_scenarios import simulate

MODULES = ("test_chips", "test_keys", "test_samples", "test_scenarios", "test_simulated")


def test_every_key_is_listed_and_has_a_test_of_its_values():
    keys = set(VENDOR_KEYS.split())
    listed = {entry["key"] for entry in json.loads(npuprof("tables", "--json").stdout)}
    checked = {
        key
        for module in MODULES
        for name, test in vars(importlib.import_module(module)).items()
        if name.startswith("test_")
        for key in getattr(test, "checked_keys", ())
    }
    assert len(keys) == 67
    assert keys - listed == set()
    assert keys - checked == set()


@pytest.mark.parametrize("job", JOBS)
def test_every_key_has_events_in_perfetto(job, tmp_path):
    capture = simulate(tmp_path / "job", f"{job} --layers 1 --steps 2")["ranks"][0]["capture"]
    for key in keys_of(job):
        ours = export(capture, tmp_path / key, "--format", "perfetto", "--only", key)
        assert ours.files().keys() == {"msprof.pftrace"}, key
        trace = Trace(ours.files()["msprof.pftrace"].read_bytes())
        assert trace.slices or trace.counters, key


def test_a_summary_that_is_named_becomes_moments_in_perfetto(run):
    def rows(*flags):
        ours = run(Sampled(), "--format", "perfetto", *flags)
        found = Trace(ours.files()["msprof.pftrace"].read_bytes()).slices
        return [each for each in found if each.track.name in ("op_summary", "api_statistic")]

    assert rows() == []
    *kernels, calls, _ = rows("--only", "op_summary,api_statistic")
    assert [
        (each.name, each.start - WALL_START_NS, each.arguments["Task Duration(us)"])
        for each in kernels
    ] == [(f"kernel_{n}", start, 20) for n, start in enumerate(STARTS)]
    assert (calls.start, calls.arguments["Count"]) == (WALL_START_NS, 3)


def timeless(ours, table):
    """Times and durations end in a tab, and become nanoseconds."""
    return [
        [nanoseconds(cell) % WALL_START_NS if str(cell).endswith("\t") else cell for cell in row]
        for row in cells(ours, table)
    ]


@checks("task_time api api_statistic msprof")
def test_tasks_and_calls(run):
    ours = run(Sampled())
    assert [(row[0], *row[-3:]) for row in timeless(ours, "task_time")] == [
        (f"kernel_{n}", 20, start, start + 20 * US) for n, start in enumerate(STARTS)
    ]
    # The builder's three calls take 9.5, 10 and 9 microseconds.
    assert ["acl", "aclrtLaunchKernel", 28.5, 3, 9.5, 9, 10, 0.167] in cells(ours, "api_statistic")
    slices = {
        (e["name"], nanoseconds(e["ts"]) - WALL_START_NS, float(e["dur"]))
        for e in ours.events()
        if e["ph"] == "X"
    }
    assert {("AscendCL@aclrtLaunchKernel", MS, 9.5), ("kernel_2", STARTS[2], 20)} <= slices


@checks("voltage")
def test_voltage(run):
    capture = Sampled()
    capture.capture.device.power([(MS, 850), (2 * MS, 910)], stem="lpmInfoConv", quantity=1)
    capture.capture.device.power([(3 * MS, 780)], stem="lpmInfoConv", quantity=2)
    assert run(capture).query(
        f"SELECT timestampNs - {WALL_START_NS} AS ns, rail, millivolts FROM VOLTAGE WHERE ns > 0"
    ) == [(MS, "core", 850), (2 * MS, "core", 910), (3 * MS, "bus", 780)]


@checks("l2_cache")
def test_l2_cache(run):
    capture = OnChip(ASCEND_910A)
    capture.options["l2CacheTaskProfilingEvents"] = "0x59,0x5b,0x5c"
    capture.hwts_task(STARTS[1], STARTS[1] + US, 1)
    capture.capture.device.l2_cache(MS, 2, 1, (800, 600, 100, 0, 0, 0, 0, 0))
    assert cells(run(capture), "l2_cache") == [[2, 1, 0.75, 0.125, "kernel_1"]]


@checks("npu_mem npu_module_mem")
def test_device_memory(run):
    capture = Sampled()
    micros = (32 * MS - CLOCK_SYNC_NS) // US
    capture.device["npu_mem.app"] = struct.pack("<IIQQQ", micros, 0, 0, MIB, 5 * MIB)
    capture.device["npu_module_mem.data"] = struct.pack(
        "<I4xQq", 3, capture.capture.host.ticks(32 * MS), 2 * MIB
    )
    ours = run(capture)
    assert timeless(ours, "npu_mem") == [["APP", 1024, 5120, 6144, 32 * MS]]
    assert timeless(ours, "npu_module_mem") == [["HCCL", 32 * MS, 2048, "NPU:0"]]


@checks("memory_record operator_memory static_op_mem")
def test_memory_of_the_graph_engine(run):
    capture = Sampled()
    host = capture.capture.host
    name = host.hash("conv")
    for at, size, allocated in ((2 * MS, 4096, 5120), (5 * MS, -4096, 1024)):
        change = struct.pack("<QqQQQII", 0x1000, size, name, allocated, MIB, 0, 0)
        host.info("additional.task_memory_info", NODE, 6, at, change)
    host.info(
        "additional.static_op_mem", NODE, 11, MS, struct.pack("<q5QI", 8192, name, 4, 9, 0, 0, 7)
    )
    ours = run(capture)
    assert timeless(ours, "memory_record") == [
        ["GE", 2 * MS, 5, 1024, "NPU:0"],
        ["GE", 5 * MS, 1, 1024, "NPU:0"],
    ]
    assert timeless(ours, "operator_memory") == [
        ["conv", 4, 2 * MS, 3000, 5, 1024, 1, 1024, "NPU:0"]
    ]
    assert cells(ours, "static_op_mem") == [["conv", 0, 7, 4, 9, 8]]


@checks("fusion_op")
def test_fused_operators(run):
    capture = Sampled()
    host = capture.capture.host
    for at in (2 * MS, 4 * MS):
        host.call(MODEL, "ModelLoad", at, None, item=5, life="unaging")
    host.info(
        "additional.graph_id_map",
        MODEL,
        0,
        3 * MS,
        struct.pack("<QII", host.hash("net"), 5, 5),
        life="unaging",
    )
    fields = (host.hash("fused"), 2, 1024, 2048, 512, 0, 3584, host.hash("mul"), host.hash("add"))
    host.info(
        "additional.fusion_op_info", NODE, 2, 3 * MS, struct.pack("<QI7Q", *fields), life="unaging"
    )
    assert cells(run(capture), "fusion_op") == [["net", 5, "fused", "mul;add", 1, 2, 0.5, 0, 3.5]]


@checks("aicpu aicpu_mi dp")
def test_records_of_the_ai_cpu(run):
    capture = Sampled()
    ticks = capture.capture.device.ticks
    task, start = capture.capture.kernel("unique", CPU)

    def add(kind, at, payload):
        head = struct.pack("<HHIIIQ", 0x5A5A, 6000, kind, 0, len(payload), ticks(at))
        capture.device["aicpu.data"] += (head + payload).ljust(256, b"\0")

    at = [ticks(start + micros * US) for micros in range(20)]
    times = (100, at[4], 101, 108, 110, 111, at[15], at[1], at[3], at[4], at[17], 0, 2, 16)
    add(0, start + 17 * US, struct.pack("<HH4x7Q8x4Q3I", 2, task, *times))
    add(1, 32 * MS, struct.pack("<16s64sQQ", b"Last dequeue", b"iterator", 1, 14))
    add(3, 32 * MS, struct.pack("<I4x3Q", 1, 9, 5000, 5040))
    ours = run(capture)
    assert timeless(ours, "aicpu") == [[start + 4 * US, "unique", 7, 2, 11, 2, 16, 2, 3]]
    assert cells(ours, "dp") == [[(WALL_START_NS + 32 * MS) / US, "Last dequeue", "iterator", 14]]
    assert cells(ours, "aicpu_mi") == [["GetNext_dequeue_wait", 5000, 5040, 9]]


@checks("msprof_tx")
def test_marks(run):
    capture = Sampled()
    host = capture.capture.host
    fields = (4242, 77, 3, 1, host.ticks(32 * MS), host.ticks(64 * MS), b"load")
    host.info("additional.msproftx", 20500, 0, 64 * MS, struct.pack("<12x4I12x2Q20x156s", *fields))
    (row,) = run(capture).rows("msprof_tx")
    assert (row["tid"], row["category"], row["event_type"], row["message"]) == (
        "77",
        "3",
        "push/pop",
        "load",
    )
    assert [nanoseconds(row[f"{end}_time(us)"]) - WALL_START_NS for end in ("Start", "End")] == [
        32 * MS,
        64 * MS,
    ]
