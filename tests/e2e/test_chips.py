"""What only some chips record, against values worked out here."""

import json
import random
import struct
import time

import pytest
from helpers.capture_builder import (
    ASCEND_910B,
    CLOCK_SYNC_NS,
    CUBE_LED,
    MONOTONIC_START_NS,
    MS,
    RUNTIME,
    STARS_MAGIC,
    US,
    WALL_START_NS,
    Chip,
)
from helpers.chip_builder import (
    ASCEND_310,
    ASCEND_310P,
    ASCEND_910A,
    ASCEND_950,
    STARTS,
    OnChip,
    add_firmware_copies,
    old_queue_events,
    place,
    queue_driven_model,
    running_310,
    running_950,
)
from helpers.chip_scenarios import SOURCES
from helpers.harness import export, nanoseconds
from helpers.keys import checks
from helpers.perfetto_reader import Trace
from helpers.sample_builder import MIB, Sampled
from helpers.sample_harness import ALL_FORMATS, STEP, cells
from helpers.simulated_scenarios import simulate

PIPES = ("PipeUtilization", (0x8, 0xA, 0x9, 0xB, 0xC, 0xD, 0x54, 0x55))
COUNTS = (4000, 48_000, 8000, 16_000, 60_000, 2000, 500, 5)


def since_start(ours, table, columns):
    times = f"startNs - {WALL_START_NS}, endNs - startNs"
    return ours.query(f"SELECT {times}, {columns} FROM {table} ORDER BY startNs")


def kernels(ours):
    return [
        (
            r["Op Name"],
            nanoseconds(r["Task Start Time(us)"]) - WALL_START_NS,
            float(r["Task Duration(us)"]),
        )
        for r in ours.rows("op_summary")
    ]


@pytest.mark.parametrize("chip", [ASCEND_910A, ASCEND_310P])
def test_hwts_logs_and_counters(run, chip):
    capture = OnChip(chip)
    capture.capture.count(PIPES)
    for task, start in enumerate(STARTS):
        capture.hwts_task(start, start + (task + 1) * 10 * US, task)
        capture.hwts_counters(task, 80_000 * (task + 1), COUNTS)
    capture.add("hwts.data", 64, "B", 5)
    ours = run(capture)
    assert kernels(ours) == [(f"kernel_{n}", STARTS[n], 10 * (n + 1)) for n in range(3)]
    # Eight blocks run at once, at 1,000 cycles a microsecond.
    assert [float(cell) for cell in ours.column("op_summary", "aicore_time(us)")] == [10, 20, 30]
    assert [float(cell) for cell in ours.column("op_summary", "mac_ratio")] == [0.6, 0.3, 0.2]
    assert "has 1 record of type 5" in ours.stderr


@pytest.mark.parametrize("counts_cubes", [True, False])
def test_the_vector_cores_of_the_310p(run, counts_cubes):
    capture = OnChip(ASCEND_310P)
    capture.capture.count(PIPES, (PIPES[0], PIPES[1][::-1]))
    capture.hwts_task(STARTS[0], STARTS[0] + 10 * US, 0)
    if counts_cubes:
        capture.hwts_counters(0, 80_000, COUNTS)
    else:
        capture.options |= {"ai_core_profiling": "off", "ai_core_profiling_events": ""}
    capture.hwts_task(STARTS[1], STARTS[1] + 25 * US, 1, on_vector=True)
    capture.hwts_counters(1, 40_000, COUNTS[::-1], "aiVectorCore.data")
    ours = run(capture)
    assert kernels(ours) == [("kernel_0", STARTS[0], 10), ("kernel_1", STARTS[1], 25)]
    # Eight blocks take two waves on seven cores.
    row = ours.rows("op_summary")[1]
    assert [float(row[name]) for name in ("aicore_time(us)", "vec_ratio")] == [10, 0.1]


@pytest.mark.parametrize("build", [running_310, Sampled])
def test_copies_that_the_firmware_makes(run, build):
    # Two copies overlap, the id of one comes again, and the last was never received.
    states = [(7, 0, 1), (8, 0, 2), (7, 1, 3), (8, 1, 4), (8, 2, 6), (7, 2, 9)]
    states += [(7, 0, 11), (7, 1, 12), (7, 2, 13), (9, 1, 14), (9, 2, 15)]
    ours = run(add_firmware_copies(build(), states), "--only", "firmware_copy")
    assert since_start(ours, "FIRMWARE_COPY", "streamId, taskId, startNs - receivedNs") == [
        (MS + 3 * US, 6 * US, 2, 7, 2 * US),
        (MS + 4 * US, 2 * US, 2, 8, 2 * US),
        (MS + 12 * US, US, 2, 7, US),
    ]
    shown = [event for event in ours.events() if event["name"] == "MemcopyAsync"]
    assert [event["dur"] for event in shown] == [6, 2, 1]
    times = [nanoseconds(shown[0]["args"][f"{name} Time"]) for name in ("Receive", "Start", "End")]
    assert times == [WALL_START_NS + MS + micros * US for micros in (1, 3, 9)]
    assert ours.stderr == ""


@pytest.mark.parametrize("as_text", [False, True])
def test_data_queues_of_older_drivers(run, as_text):
    action = "Last queue dequeue" if as_text else "Last dequeue"
    assert cells(run(old_queue_events(as_text), slice_bytes=100), "dp") == [
        [(WALL_START_NS + turn * STEP) / US, action, "iterator", size]
        for turn, size in ((1, 14), (2, 9))
    ]


@pytest.mark.parametrize("is_old", [False, True])
def test_steps_of_a_model_that_queues_drive(run, is_old):
    assert [
        (row["Model ID"], row["Iteration ID"], nanoseconds(row["Iteration Time(us)"]))
        for row in run(queue_driven_model(is_old)).rows("step_trace")
    ] == [("7", "1", 3 * MS), ("7", "2", 4 * MS)]


def test_turns_of_a_fused_kernel(run):
    capture = Sampled()
    ticks = capture.capture.device.ticks
    for kind, task, micros in ((4, 6, (None, 2, 3, 5, 8, 20, 21)), (5, 1, (4, 7, 17))):
        stamps = [0 if each is None else ticks(MS + each * US) for each in micros]
        payload = struct.pack(f"<{len(stamps)}Q12xHHxBB", *stamps, 9, task, 4, 3)
        head = struct.pack("<HHIIIQ", 0x5A5A, 6000, kind, 0, len(payload), stamps[-1])
        capture.device["aicpu.data"] += (head + payload).ljust(256, b"\0")
    ours = run(capture, *ALL_FORMATS)
    phases = [("TaskWaitRequest", 2, 1, 6), ("TaskOrchestration", 3, 2, 6)]
    phases += [("WaitCompute", 4, 3, 1), ("TaskLaunch", 5, 3, 6), ("Compute", 7, 10, 1)]
    phases += [("TaskExecute", 8, 12, 6), ("Finalize", 20, 1, 6)]
    assert since_start(ours, "FUSED_TURN", "phase, streamId, taskId, turn") == [
        (MS + start * US, micros * US, name, 9, task, 3) for name, start, micros, task in phases
    ]
    trace = Trace(ours.files()["msprof.pftrace"].read_bytes())
    assert [(s.name, s.end - s.start) for s in trace.slices if s.track.name == "Stream 9"] == [
        (f"{name} 3", micros * US) for name, _, micros, _ in phases
    ]


def test_hccs_of_the_950(run):
    capture = running_950()
    for turn in range(3):
        capture.hccs(turn * STEP, turn * 64 * MIB, turn * 16 * MIB)
    assert cells(run(capture), "hccs") == [["Tx (MB/s)", *[2000] * 3], ["Rx (MB/s)", *[500] * 3]]


def test_page_faults(run):
    capture = running_950()
    for task, faults in ((2, 17), (70_000, 0)):
        capture.add("socpmu.data", 80, "6xH2xHIQ", 4, 2, task, faults)
    assert cells(run(capture), "page_fault") == [[2, 2, 17, "kernel_2"], [2, 70_000, 0, "N/A"]]


def test_the_310_reports_states(run):
    capture = OnChip(ASCEND_310)
    capture.capture.count(PIPES)
    for task, start in enumerate(STARTS[:2]):
        end = start + (10, 30)[task] * US
        capture.firmware_task(task, waiting=start - 4 * US, running=start, complete=end)
        capture.firmware_counters(task, 13_600, COUNTS, blocks=2)
    ours = run(capture)
    assert kernels(ours) == [("kernel_0", STARTS[0], 10), ("kernel_1", STARTS[1], 30)]
    assert [float(cell) for cell in ours.column("op_summary", "aicore_time(us)")] == [10, 10]
    longest = [75, 30, 1, 30, 30, 30, 4, 30, 0, "kernel AI core task", "", 1, "kernel_1", 2]
    assert cells(ours, "task_time")[0] == longest


def test_the_310_sums_up_the_copies_of_its_firmware(run):
    states = [(8, 0, 1), (8, 1, 2), (8, 2, 32), (7, 0, 40), (7, 1, 42), (7, 2, 46)]
    states += [(7, 0, 50), (7, 1, 53), (7, 2, 59)]
    rows = cells(run(add_firmware_copies(running_310(), states)), "task_time")
    # With the three kernels of 20 us, all take 100 us.
    assert [row[:2] for row in rows[:3]] == 3 * [[20, 20]]
    assert rows[3:] == [
        [10, 10, 2, 5, 4, 6, 5, 10, "N/A", "other", "MemcpyAsync", 7, "N/A", 2],
        [30, 30, 1, 30, 30, 30, 1, 30, "N/A", "other", "MemcpyAsync", 8, "N/A", 2],
    ]


def test_a_later_iteration_on_the_310_has_its_own_counters_and_times(tmp_path, out):
    flags = "--chip 310 --job serve --execution graph --ranks 1 --layers 1"
    truth = simulate(tmp_path / "job", flags)["ranks"][0]
    ours = export(truth["capture"], out, "--model-id", 1, "--iteration-id", 2)
    rows = [row for row in ours.rows("op_summary") if row["Task Type"] == "AI_CORE"]
    # The simulated cores are busy for 92% of a kernel.
    assert rows and [float(row["aicore_time(us)"]) for row in rows] == pytest.approx(
        [0.92 * float(row["Task Duration(us)"]) for row in rows], abs=0.005
    )
    assert sum(map(float, ours.column("task_time", "Time(%)"))) == pytest.approx(100, abs=0.05)
    assert max(event.get("dur", 0) for event in ours.events()) < 10**5


def perf_lines(capture, at, **counts):
    for event, count in counts.items():
        line = f"   {(at - CLOCK_SYNC_NS) / 1e9:.9f}   {count}   hisi_l3c0_1/{event}/\n"
        capture.device["llc.data"] += line.encode()


@checks("llc_bandwidth")
def test_cache_bandwidth_of_the_310(run):
    capture = running_310()
    capture.options["llc_profiling"] = "bandwidth"
    lines = MIB // 64
    for at in (STEP, 2 * STEP):
        perf_lines(
            capture, at, read_allocate=24 * lines, read_noallocate=8 * lines, read_hit=8 * lines
        )
        perf_lines(
            capture, at, write_allocate=16 * lines, write_noallocate=0, write_hit="<not counted>"
        )
    # As the vendor does it, the summary has both samples' traffic over the time between them.
    assert cells(run(capture), "llc_bandwidth") == [
        ["BandWidth(MB/s)", 2000, 1000],
        ["Hit_Rate(%)", 25, 0],
        ["Hit_BandWidth(MB/s)", 500, 0],
    ]


@checks("llc_aicpu llc_ctrlcpu")
def test_cache_capacity_of_the_310(run):
    capture = running_310()
    capture.options["llc_profiling"] = "capacity"
    for turn in (1, 3):
        perf_lines(
            capture, turn * STEP, **{f"dsid{cpu}": turn * 160 * (cpu + 1) for cpu in range(8)}
        )
    ours = run(capture)
    # CPU 0 is the control CPU, 1 and 2 are AI CPUs, and 16 lines are a KiB. The samples add up.
    assert cells(ours, "llc_ctrlcpu") == [["Used Capacity of LLC", 40, 40]]
    assert cells(ours, "llc_aicpu") == [["Used Capacity of LLC", 80, 120, 200]]


def test_task_ids_of_the_950_have_32_bits(run):
    capture = running_950()
    capture.capture.next_task.clear()
    _, start = capture.capture.kernel("late", flip=3)  # The id's lower half is that of kernel_0.
    capture.wide_log(start, start + 7 * US, 3 << 16, entry=1)
    ours = run(capture)
    assert kernels(ours)[::3] == [("kernel_0", STARTS[0], 20), ("late", start, 7)]
    assert ours.column("op_summary", "Task ID") == ["0", "1", "2", "196608"]
    assert set(ours.column("op_summary", "Stream ID")) == {"2"}


# Number, core, start and end in microseconds. Core 5 is busy for 12, and the others for 3 each.
BLOCKS = [(0, 5, 1, 7), (1, 6, 2, 5), (2, 7, 3, 6), (3, 5, 8, 14)]


@checks("block_detail")
@pytest.mark.parametrize("source", ["counters", "log", "910b"])
def test_blocks_and_their_imbalance(run, source):
    capture = Sampled() if source == "910b" else running_950()
    capture.options["taskBlock"] = "on"
    if source != "log":
        capture.capture.count(PIPES)
    for number, core, *micros in BLOCKS:
        span = [STARTS[1] + each * US for each in micros]
        if source == "counters":
            capture.wide_counters(*span, 1, block=(number, core))
        elif source == "log":
            capture.wide_log(*span, 1, function=36, part=place(number, core))
        else:
            ticks = map(capture.capture.device.ticks, span)
            fields = (41, STARS_MAGIC, 2, 1, 1 << 13 | core << 1 | 1, number, *ticks)
            capture.device["ffts_profile.data"] += struct.pack("<4H12xH8xH80x2Q", *fields)
    ours = run(capture)
    assert since_start(ours, "BLOCK", "blockId, coreId, taskId") == [
        (STARTS[1] + start * US, (end - start) * US, number, core, 1)
        for number, core, start, end in BLOCKS
    ]
    ((*kernel, _, kind, blocks, cores, least, mean, most, busiest, imbalance, starts, ends),) = (
        cells(ours, "block_imbalance")
    )
    assert (kernel, kind, blocks, cores) == ([2, 1, "kernel_1"], "AIV", 4, 3)
    assert (least, mean, most, busiest, imbalance, starts, ends) == (3, 6, 12, 5, 100, 2, 9)
    shown = [
        (e["args"]["Core Id"], e["dur"]) for e in ours.events() if "Core Id" in e.get("args", ())
    ]
    assert shown == ([] if source == "910b" else [(5, 6), (5, 6)])


def test_blocks_of_many_runs_of_one_task_take_linear_time(run):
    def seconds(runs):
        capture = OnChip(ASCEND_950)
        logs, blocks = [], []
        for turn in range(runs):
            start = STARTS[0] + turn * 2 * US
            capture.wide_log(start, start + US, 0, entry=1)
            capture.wide_counters(start, start + US, 0, block=(0, 1))
            logs.append(capture.device.pop("stars_soc.data"))
            blocks.append(capture.device.pop("ffts_profile.data"))
        capture.device |= {"stars_soc.data": b"".join(logs), "ffts_profile.data": b"".join(blocks)}
        began = time.perf_counter()
        assert len(run(capture, "--only", "block_imbalance").rows("block_imbalance")) == runs
        return time.perf_counter() - began

    # A join of each block with each run would take 256 times as long.
    assert seconds(48_000) < 60 * seconds(3_000)


@checks("fusion_task")
def test_parts_of_a_fusion_task(run):
    capture, start = running_950(), STARTS[2]
    for kinds, mission, unit, begin, end in ((2, 0, 3, 1, 4), (4, 0, 9, 2, 15), (16, 6, 0, 5, 8)):
        part = struct.pack("<2H", kinds | mission << 5, unit)
        capture.wide_log(start + begin * US, start + end * US, 2, 22, 2, part)
    ours = run(capture)
    assert since_start(ours, "FUSION_TASK", "partKind, accId, missionId, dieId") == [
        (start + US, 3 * US, "AICPU", 3, None, None),
        (start + 2 * US, 13 * US, "AICORE", 9, None, None),
        (start + 5 * US, 3 * US, "CCU", 0, 6, 1),
    ]


@checks("ffts_sub_task_time")
def test_subtasks_by_type_only_on_request(run):
    capture = Sampled()
    _, start = capture.capture.kernel("attention", CUBE_LED, duration=60 * US)
    assert "ffts_sub_task_time.csv" not in run(capture).files()
    ((name, kind, stream, task, subtask, at, micros),) = cells(
        run(capture, "--only", "ffts_sub_task_time"), "ffts_sub_task_time"
    )
    assert (name, kind, stream, task, subtask, micros) == ("attention", "MIX_AIC", 2, 3, 0, 59)
    assert nanoseconds(at) == WALL_START_NS + start + 500


@checks("instr")
def test_traced_pipes(run):
    capture = running_950()
    stamp = capture.ticks(STARTS[0])
    words = [(stamp >> 16 * part & 0xFFFF, 14 << 12 | (7, 0, 0, 0)[part]) for part in range(4)]
    # A cycle is a nanosecond. Bit 2 is the cube, and bit 4 the pipe that loads.
    words += [(1000, 0xF010), (2000, 0xF014), (1000, 0x202A), (1000, 0xF004), (4000, 0xF000)]
    for word in words:
        capture.add("instr.biu_perf_group3_aic", 4, "2H", *word)
    assert since_start(run(capture), "INSTR", "groupId, groupCore, blockId, pipe, checkpoint") == [
        (STARTS[0] + US, 4 * US, 3, "aic", 7, "MTE2", None),
        (STARTS[0] + 3 * US, 6 * US, 3, "aic", 7, "CUBE", None),
        (STARTS[0] + 4 * US, 0, 3, "aic", 7, "CUBE", 42),
    ]


def test_sampled_pipes_have_counts_that_wrap(run):
    capture = Sampled()
    capture.options["instrProfilingFreq"] = 1800
    for vector, scalar in ((4000, 10), (100, 35)):
        capture.device["instr.group_1_aiv0"] += struct.pack("<32xI28x", vector | scalar << 12)
    assert run(capture).query(
        f"SELECT timestampNs - {WALL_START_NS}, vectorCycles, scalarCycles FROM INSTR_SAMPLE"
    ) == [(0, 4000, 10), (US, 196, 25)]


@checks("low_power")
def test_low_power(run):
    capture = running_950()
    for die, mhz in ((0, 1650), (1, 1400), (2, 0)):
        words = [11 << 16 | 12, 0, 0, 0, 0, mhz << 16 | 21, 0, 0, 0, 29]
        fields = (29 | die << 10, STARS_MAGIC, capture.ticks(STEP), *words)
        capture.add("stars_soc_profile.data", 64, "HH4xQ8x10I", *fields)
    ours = run(capture)
    assert ours.query("SELECT timestampNs, freq, dieId FROM AICORE_FREQ") == [
        (WALL_START_NS + STEP, 1650, 0),
        (WALL_START_NS + STEP, 1400, 1),
    ]
    values = "SELECT hardware0, hardware1, firmware1, firmware9 FROM LOW_POWER"
    assert ours.query(values) == [(11, 12, 21, 29)] * 3


@checks("ub")
@pytest.mark.parametrize("turns", [[], [1], [2, 1]])
def test_unified_bus(run, turns):
    capture = running_950()
    capture.device["ub.data"] = b""
    for turn in turns:
        micros = (turn * STEP - CLOCK_SYNC_NS) // US
        capture.add("ub.data", 128, "4xH2x3Q", 4, micros, 900 * turn, 70 * turn)
    ours = run(capture, *ALL_FORMATS)
    rows = cells(ours, "ub") if turns else []
    assert [(port, nanoseconds(at), *rates) for port, at, *rates in rows] == [
        (4, WALL_START_NS + turn * STEP, 900 * turn, 70 * turn) for turn in sorted(turns)
    ]


def test_network_device_counts_intervals_and_never_goes_below_zero(run):
    capture = Sampled()
    for turn, total in enumerate((5000, 37_000, 100)):
        line = " ".join(map(str, [MONOTONIC_START_NS + turn * STEP, *[total] * 15]))
        capture.device["netdev_stats.data"] += f"{line}\n".encode()
    rows = run(capture).query("SELECT macTxByte, macTxBandwidth, roceRxPkt FROM NETDEV_STATS")
    assert rows == [(32_000, 10**6, 32_000), (0, 0, 0)]


@checks("ccu_channel")
def test_ccu_channels(run):
    capture, record = running_950(), bytearray(2816)
    # Mean, least and most ticks of 20 ns. Channel 13 is the second of the second 256 bytes.
    struct.pack_into("<Q3I", record, 276, capture.ticks(STEP), 50, 25, 125)
    struct.pack_into("<Q3I", record, 2732, capture.ticks(STEP), 0, 0, 0)
    capture.device["ccu1.stat"] = bytes(record)
    rows = [[channel, *rates] for channel, _, *rates in cells(run(capture), "ccu_channel")]
    assert rows == [[13, 7812.5, 1562.5, 3906.25], [125, 0, 0, 0]]


@checks("ccu_mission")
def test_ccu_loops_and_waits(run):
    capture, start = running_950(), STARTS[1]
    layout, (wait, begin, end) = "16HQHQQHI", (capture.ticks(start + n * US) for n in (1, 5, 9))
    capture.add("ccu0.instr", 64, layout, *[0] * 16, 0, 0, end, begin, 12, 1)
    capture.add("ccu0.instr", 64, layout, *[0] * 13, 50, 0, 25, wait, 7, 0, 0, 0, 1)
    loop = struct.pack("<36xIBxHxB2xQ", 1, 0, 12, 255, 8000)
    capture.capture.host.info("additional.ccu_group_info", 5500, 1, MS, loop)
    ours = run(capture)
    joined = "CCU JOIN STRING_IDS n ON n.id = name JOIN STRING_IDS a ON a.id = args"
    waiting, moving = since_start(ours, joined, "n.value, a.value, globalTaskId")
    # A step is four ticks, and the peers are listed from the last.
    assert (
        waiting[:3] == (start + US, 4 * US, "Wait")
        and json.loads(waiting[3])["Notify Rank ID"] == 2
    )
    assert moving[:3] == (start + 5 * US, 4 * US, "LoopGroup")
    assert json.loads(moving[3])["Bandwidth (B/s)"] == pytest.approx(2e9)
    assert ours.query("SELECT globalTaskId FROM TASK WHERE taskId = 1") == [moving[4:]]
    rows = [row for row in ours.rows("ccu_mission") if row["Notify Instruction ID"] == "7"]
    waits = {int(row["Notify Rank ID"]): float(row["Notify Duration(us)"]) for row in rows}
    assert {peer: micros for peer, micros in waits.items() if micros} == {0: 2, 2: 4}


@checks("dpu")
def test_dpu_kernels_and_transfers(run):
    capture = running_950()
    host, device = capture.capture.host, 1 << 12 | 3
    host.launch(2 * MS, "KERNEL_AICPU", 9, 5, device=device, name="pack")
    track = struct.pack("<HHII4xQ", device, 9, 5, 1, host.ticks(3 * MS))
    host.info("compact.dpu_track", RUNTIME, 806, 3 * MS + 8 * US, track)
    fields = (host.hash("Write"), 0, 1, 2, host.ticks(4 * MS), 1.5, 6000, 6, 10, 3)
    transfer = struct.pack("<Q16x3I12xQd16xQI4xH4xH8x", *fields)
    host.info("additional.dpu_hccl_info", 5500, 2, 4 * MS + 3 * US, transfer)
    ours = run(capture)
    joined = "DPU_TASK JOIN STRING_IDS ON id = opName"
    assert since_start(ours, joined, "value, dpuDeviceId, streamId, taskId") == [
        (3 * MS, 8 * US, "pack", 3, 9, 5),
        (4 * MS, 3 * US, "Write", 3, 10, 6),
    ]
    (shown,) = (event["args"] for event in ours.events() if event["name"] == "Write")
    assert (shown["Dst Rank"], shown["Size(Byte)"], shown["Duration Estimated(us)"]) == (
        1,
        6000,
        1.5,
    )


def test_other_chips_than_the_910b_average_pcie(run):
    capture = running_950()
    for turn, values in enumerate(([0xFFFFF, 0, 0], [1000, 4000, 2000], [3000, 6000, 5000])):
        capture.pcie(turn * STEP, values * 7)
    assert cells(run(capture), "pcie")[3] == ["Tx_latency_avg(us)", 2, 5, 3.5]


@pytest.mark.parametrize("like", [ASCEND_910B, ASCEND_310P, ASCEND_950])
def test_an_unknown_chip_is_named_and_the_rest_is_exported(run, like):
    chip = Chip(99, like.timer_mhz, like.core_mhz, like.cube_cores, like.vector_cores)
    capture = Sampled(chip) if like is ASCEND_910B else OnChip(chip)
    for task, start in enumerate(STARTS if like is not ASCEND_910B else ()):
        log = capture.wide_log if like is ASCEND_950 else capture.hwts_task
        log(start, start + 20 * US, task)
    capture.hbm(STEP, 0, MIB, MIB)
    ours = run(capture, status=3)
    assert "unknown chip (platform_version 99)" in ours.stderr
    assert kernels(ours) == [(f"kernel_{n}", STARTS[n], 20) for n in range(3)]
    assert {"hbm.csv", "api_statistic.csv"} <= ours.files().keys()


def test_an_unknown_record_type_or_source_is_named_and_the_rest_is_exported(run):
    capture = running_950()
    capture.wide_log(MS, 2 * MS, 0, function=50)
    capture.device["future.data"] = b"12345678"
    ours = run(capture)
    assert "has 1 record of type 50" in ours.stderr and "has 1 record of type 51" in ours.stderr
    assert "future.data.0.slice_*: has no decoder" in ours.stderr
    assert len(kernels(ours)) == 3


@pytest.mark.parametrize("chip", SOURCES)
def test_each_simulated_chip_gives_the_truth_in_every_format(chip, tmp_path, out):
    flags = f"--chip {chip} --all-sources --layers 1 --steps 2"
    truth = simulate(tmp_path / "job", flags)["ranks"][0]
    ours = export(truth["capture"], out, *ALL_FORMATS)
    assert ours.stderr == ""
    ours.assert_well_formed()
    for table, kind in (("op_statistic", "kernels"), ("communication_statistic", "collectives")):
        assert truth[kind] == {
            row["OP Type"]: {"count": int(row["Count"]), "ns": nanoseconds(row["Total Time(us)"])}
            for row in ours.rows(table)
        }
    trace = Trace(ours.files()["msprof.pftrace"].read_bytes())
    layers = {each.track.parent.name.split(" (")[0] for each in trace.slices}
    assert chip != "950" or {"Block Detail", "Biu Perf", "Fusion Task", "CCU", "DPU"} <= layers


@pytest.mark.parametrize("chip", ["310", "310p", "950"])
def test_changed_bytes_in_any_source_never_stop_the_export(chip, tmp_path, out):
    capture = simulate(tmp_path / "job", f"--chip {chip} --all-sources --layers 1 --steps 1")[
        "ranks"
    ][0]["capture"]
    chance = random.Random(1)
    for path in sorted(capture.glob("device_*/data/*.slice_0")):
        data = bytearray(path.read_bytes())
        for _ in range(1 + len(data) // 300):
            data[chance.randrange(len(data))] = chance.choice(b"\0\xff\x7f9")
        path.write_bytes(data[:-1])
    ours = export(capture, out, *ALL_FORMATS, status=3)
    ours.assert_well_formed()
    assert ours.rows("op_summary")
