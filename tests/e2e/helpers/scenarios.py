"""Small generated captures with what the real ones lack.

tools/vendor_check.py runs each through the vendor's exporter and ours, and records what the vendor
confirmed in vendor_record.json. Run it with --record after adding or changing a scenario.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from helpers import capture_builder as raw
from helpers.capture_builder import (
    ACL,
    ASCEND_310B,
    ASCEND_910B,
    CPU,
    CUBE,
    CUBE_LED,
    MODEL,
    MS,
    US,
    VECTOR,
    VECTOR_LED,
    Capture,
    Tensor,
)
from helpers.chip_scenarios import ON_CHIPS
from helpers.driven_scenarios import DRIVEN
from helpers.sample_scenarios import CORES, SAMPLED, cores
from helpers.simulated_scenarios import SIMULATED

CAPTURE_NAME = "PROF_000001_20250615150640000_GENERATED"


@dataclass(frozen=True)
class Scenario:
    # Writes one capture, the same bytes each time, in or under a folder that does not exist yet.
    write: Callable[[Path], object]
    # For both exporters, then for one of them only.
    flags: tuple[str, ...] = ()
    our_flags: tuple[str, ...] = ()
    vendor_summary_flags: tuple[str, ...] = ()
    # "FILE", "FILE:COLUMN" or "FILE.db/TABLE:COLUMN", and the evidence. What is left out here
    # needs a test of its own.
    vendor_is_wrong: dict[str, str] = field(default_factory=dict)
    # Files and "msprof.db/TABLE" that the vendor has to fill, so that a match means something.
    must_write: tuple[str, ...] = ()
    # Parts of errors that the vendor logs for a sound capture, and goes on.
    vendor_errors: tuple[str, ...] = ()
    # If set, the only files that are meant to be the same.
    compares_only: tuple[str, ...] = ()

    @property
    def chooses_iterations(self):
        return "--model-id" in self.flags


SCENARIOS = {f"simulated-{name}": Scenario(**settings) for name, settings in SIMULATED.items()}
SCENARIOS |= {f"samples-{name}": Scenario(**settings) for name, settings in SAMPLED.items()}
SCENARIOS |= {
    f"chip-{name}": Scenario(**settings) for name, settings in (ON_CHIPS | DRIVEN).items()
}


def add(name, build, *arguments, **settings):
    """Registers a function that returns a Capture."""
    SCENARIOS[name] = Scenario(lambda folder: build(*arguments).write(folder), **settings)


COUNTERS_JOIN_NOTHING = {
    "msprof.db/TASK_PMU_INFO:globalTaskId": "With an old driver, it refers to no task."
}
PIPES = {
    "aic": ("mac", "scalar", "mte1", "mte2", "fixpipe"),
    "aiv": ("vec", "scalar", "mte2", "mte3"),
}
COUNTER_COLUMNS = [
    *("aicore_time(us)", "aiv_time(us)", "cube_utilization(%)"),
    *(f"{core}_{metric}" for core in PIPES for metric in ("total_cycles", "icache_miss_rate")),
    *(f"{c}_{pipe}_{unit}" for c in PIPES for pipe in PIPES[c] for unit in ("time(us)", "ratio")),
]
COUNTERS_ARE_DROPPED = COUNTERS_JOIN_NOTHING | {
    f"op_summary.csv:{column}": "For the same reason it prints N/A, though its database has values."
    for column in COUNTER_COLUMNS
}

CUSTOM_GROUP = "Custom:0x49,0x8,0x15,0x1b,0x64,0x10"
EVENTS = {
    "PipeUtilization": (0x8, 0xA, 0x9, 0xB, 0xC, 0xD, 0x54, 0x55),
    "PipeUtilizationExct": (0x416, 0x417, 0x9, 0x302, 0xC, 0x303, 0x54, 0x55),
    "PipelineExecuteUtilization": (0x12C, 0x49, 0x4A, 0x9, 0x302, 0xC, 0xD, 0x303),
    "ArithmeticUtilization": (0x49, 0x4A, 0x4B, 0x4C, 0x4D, 0x4E, 0x4F),
    "Memory": (0x15, 0x16, 0x31, 0x32, 0xF, 0x10, 0x12, 0x13),
    "MemoryL0": (0x1B, 0x1C, 0x21, 0x22, 0x27, 0x28, 0x29, 0x2A),
    "MemoryUB": (0x10, 0x13, 0x37, 0x38, 0x3D, 0x3E, 0x43, 0x44),
    "MemoryAccess": (0x32, 0x3D, 0x3E, 0x206, 0x20C, 0x50C, 0x50D, 0x50E),
    "ResourceConflictRatio": (0x64, 0x65, 0x66),
    "L2Cache": (0x500, 0x502, 0x504, 0x506, 0x508, 0x50A),
    CUSTOM_GROUP: (0x49, 0x8, 0x15, 0x1B, 0x64, 0x10),
}
UNIFIED_BUFFER_EVENTS_310B = (0x37, 0x38, 0x1A5, 0x1A6, 0x17F, 0x180, 0x191)


def counting(chip=ASCEND_910B, group="PipeUtilizationExct", mode="task-based", **settings):
    is_special = chip is ASCEND_310B and group == "MemoryUB"
    cube = (group, UNIFIED_BUFFER_EVENTS_310B if is_special else EVENTS[group])
    vector = cube
    if chip is ASCEND_910B and group == "PipeUtilizationExct":
        vector = ("PipeUtilization", EVENTS["PipeUtilization"])
    return Capture(chip, **settings).count(cube, vector, mode)


def workload(capture):
    matrices = [Tensor((64, 128)), Tensor((128, 32)), Tensor((64, 32), 0, is_output=True)]
    capture.kernel("matmul_1", CUBE, op_type="MatMul", blocks=24, tensors=matrices, hf32=True)
    capture.kernel("add_1", VECTOR, op_type="Add", blocks=48, duration=12_500)
    capture.other_task("aclrtRecordEvent", "EVENT_RECORD", raw.RECORD_ENTRY)
    capture.other_task("aclrtStreamWaitEvent", "EVENT_WAIT", raw.WAIT_ENTRY, stream=3)
    capture.kernel("unique_1", CPU, op_type="Unique", stream=3, blocks=1, duration=150 * US)
    capture.kernel("add_2", VECTOR, op_type="Add", blocks=3, duration=31 * US)
    capture.kernel("matmul_2", CUBE, op_type="MatMul", blocks=20, duration=44 * US)
    return capture


def add_mixed_kernels(capture, **settings):
    capture.kernel("attention", CUBE_LED, blocks=4, ratio=2, duration=60 * US, **settings)
    capture.kernel("norm", VECTOR_LED, blocks=6, ratio=1, duration=35 * US, **settings)
    capture.kernel("wide", CUBE_LED, blocks=24, ratio=2, duration=70 * US, **settings)
    return capture


def metric_group(chip, group):
    return workload(counting(chip, group))


for group in EVENTS:
    short_name = group.split(":")[0]
    if group != "PipelineExecuteUtilization":
        add(f"910b-{short_name}", metric_group, ASCEND_910B, group)
    if group != "MemoryAccess":
        add(f"310b-{short_name}", metric_group, ASCEND_310B, group)


def mixed_kernels(group="PipeUtilizationExct", **settings):
    return add_mixed_kernels(workload(counting(group=group, **settings)))


add("mixed-kernels", mixed_kernels)
add("mixed-kernels-memory", mixed_kernels, "Memory")
add(
    "mixed-kernels-old-driver",
    partial(mixed_kernels, driver=raw.OLD_DRIVER),
    vendor_is_wrong=COUNTERS_ARE_DROPPED,
)
for chip, *groups in (
    (ASCEND_910B, "PipeUtilizationExct", "PipeUtilization"),
    (ASCEND_910B, "ArithmeticUtilization", "Memory"),
    (ASCEND_910B, "MemoryL0", "MemoryUB"),
    (ASCEND_910B, "MemoryAccess", "ResourceConflictRatio"),
    (ASCEND_910B, "L2Cache", CUSTOM_GROUP),
    (ASCEND_310B, "PipelineExecuteUtilization", "Memory"),
    (ASCEND_310B, "PipeUtilization", "ArithmeticUtilization"),
):
    setups = [(group, EVENTS[group]) for group in groups]
    add(f"samples-cores-{groups[0]}", cores, chip, *setups, must_write=CORES)
add("level0", lambda: add_mixed_kernels(workload(Capture(level="l0"))))
add("sample-based", lambda: workload(counting(group="PipeUtilization", mode="sample-based")))
add(
    "old-driver-910b",
    lambda: workload(counting(driver=raw.OLD_DRIVER)),
    vendor_is_wrong=COUNTERS_ARE_DROPPED,
)
add(
    "old-driver-310b",
    lambda: workload(counting(ASCEND_310B, "PipelineExecuteUtilization", driver=raw.OLD_DRIVER)),
    vendor_is_wrong=COUNTERS_JOIN_NOTHING,
)
add(
    "json-summaries-310b",
    metric_group,
    ASCEND_310B,
    "PipeUtilization",
    our_flags=("--summary-format", "json"),
    vendor_summary_flags=("--format", "json"),
    vendor_is_wrong={"op_statistic.json:Count": "It writes this one number as a string."},
)


def frequency_changes(chip, stem, group="PipeUtilizationExct", **settings):
    capture = workload(workload(counting(chip, group, **settings)))
    changes = [(-MS, 800), (MS + 90 * US, 1650), (MS + 590 * US, 1000), (2 * MS + 90 * US, 1800)]
    capture.device.power(changes, stem=stem)
    if stem == "lpmInfoConv":
        capture.device.power([(MS, 850), (2 * MS, 910)], stem=stem, quantity=1)
        capture.device.power([(MS + 500 * US, 780)], stem=stem, quantity=2)
    return capture


CHANGES_ARE_DOUBLED = dict.fromkeys(
    ("msprof.json", "msprof.db"), "It stores each change of lpmFreqConv twice, and exports both."
)
add(
    "frequency-910b",
    frequency_changes,
    ASCEND_910B,
    "lpmFreqConv",
    vendor_is_wrong=CHANGES_ARE_DOUBLED,
)
add("frequency-910b-custom", frequency_changes, ASCEND_910B, "lpmFreqConv", CUSTOM_GROUP)
add("frequency-310b", frequency_changes, ASCEND_310B, "lpmFreqConv")
add("frequency-and-voltage", frequency_changes, ASCEND_910B, "lpmInfoConv")
add(
    "voltage-in-timeline",
    partial(frequency_changes, mode="sample-based"),
    ASCEND_910B,
    "lpmInfoConv",
    "PipeUtilization",
)


def wrap_and_reuse(chip=ASCEND_910B):
    """Kernels with the same ids follow each other on two streams, each fed by its own thread."""
    capture = counting(chip)
    for lap in range(3):
        for stream in (2, 5):
            where = {"stream": stream, "thread": raw.THREAD + stream}
            for first in (1, 65533):  # What lies between these ids is left out.
                capture.next_task[0, stream] = first
                for _ in range(2):
                    name = f"kernel_{capture.kernels}"
                    capture.kernel(name, CUBE if first == 1 else VECTOR, op_type="Op", **where)
            is_reused = (stream, lap) == (5, 1)
            capture.next_task[0, stream] = 0
            capture.flip(
                stream, raw.STREAM_DESTROYED if is_reused else lap + 1, thread=where["thread"]
            )
    return capture


add("wrap-and-reuse-910b", wrap_and_reuse)
add("wrap-and-reuse-310b", wrap_and_reuse, ASCEND_310B)


def overtaking_ids(chip=ASCEND_910B):
    """Another thread takes ids 0 and 1 after the wrap, before the flip task gets id 2."""
    capture = counting(chip)
    for name in ("early_0", "early_1", "early_2", "early_3"):
        capture.kernel(name)
    capture.next_task[0, 2] = 65534
    capture.kernel("last_before_wrap")
    capture.kernel("overtaker_0", thread=raw.THREAD + 1)
    capture.kernel("overtaker_1", thread=raw.THREAD + 1)
    capture.flip(2, 1)
    capture.kernel("after_flip")
    return capture


add("overtaking-ids-910b", overtaking_ids)
add("overtaking-ids-310b", overtaking_ids, ASCEND_310B)


def wrap_with_old_driver(chip):
    """There are no flip records, but each launch says how often its stream has wrapped."""
    capture = Capture(chip, driver=raw.OLD_DRIVER)
    for lap in range(3):
        for task in (0, 1, 65534):
            capture.next_task[0, 2] = task
            capture.kernel(f"kernel_{capture.kernels}", flip=lap)
    return capture


add("wrap-with-old-driver-910b", wrap_with_old_driver, ASCEND_910B)
add("wrap-with-old-driver-310b", wrap_with_old_driver, ASCEND_310B)


def overflowed_counters(chip):
    capture = workload(counting(chip))
    task, start = capture.take_task_id(2), capture.now + 30 * US
    capture.host.call(ACL, "aclrtLaunchKernel", capture.now, capture.now + 9 * US)
    capture.host.launch(capture.now + US, VECTOR.task_type, 2, task, name="overflowing")
    capture.device.task(start, start + 20 * US, 2, task)
    counts = raw.distinct_counts(0, 97)
    capture.device.counters(
        start + US, start + 19 * US, 2, task, VECTOR, 250_000, counts, overflowed=True
    )
    return capture


add("overflowed-counters-910b", overflowed_counters, ASCEND_910B)
add("overflowed-counters-310b", overflowed_counters, ASCEND_310B)


def tasks_at_the_start(chip):
    capture = counting(chip)
    capture.now = -300 * US
    capture.kernel("ends_before_the_start")
    capture.kernel("spans_the_start", duration=400 * US, step=195 * US)
    capture.kernel("launched_across_the_start", stream=3, step=MS)
    return workload(capture)


ORPHANED_COUNTERS = {"msprof.db": "It drops a task that ended early, but keeps its counters."}
add("tasks-at-the-start-910b", tasks_at_the_start, ASCEND_910B, vendor_is_wrong=ORPHANED_COUNTERS)
add(
    "tasks-at-the-start-310b",
    tasks_at_the_start,
    ASCEND_310B,
    vendor_is_wrong=ORPHANED_COUNTERS
    | {"msprof.json": "It starts two flows that have no end."}
    | {
        f"op_summary.csv:{part}_time(us)": "It gives 0 for kernels launched before the start."
        for part in ("aicore", *PIPES["aic"])
    },
)


def stream_ids(pack_ids, high_stream):
    capture = workload(counting(pack_ids=pack_ids))
    for first in (0x0FFF, 0x7FFF, 0xE123):
        capture.next_task[0, high_stream] = first
        capture.kernel(f"at_{first}", stream=high_stream)
        capture.kernel(f"after_{first}", CUBE_LED, stream=high_stream, blocks=2, ratio=2)
        capture.other_task("aclrtRecordEvent", "EVENT_RECORD", raw.RECORD_ENTRY, stream=high_stream)
    return capture


add("stream-ids-expanded", stream_ids, raw.ids_expanded, 20000)
add("stream-ids-high-bits-moved", stream_ids, raw.ids_with_high_bits_moved, 2000)
add("stream-ids-low-bits-traded", stream_ids, raw.ids_with_low_bits_traded, 2000)


def event_pairs(chip):
    capture = Capture(chip)
    for request in (1, 2):
        event = partial(capture.host.call, MODEL, "ModelExecute", end=None, item=3, request=request)
        event(capture.now - 5 * US)
        workload(capture)
        event(capture.now - 20 * US)
    return capture


add("event-pairs-910b", event_pairs, ASCEND_910B)
add("event-pairs-310b", event_pairs, ASCEND_310B)


def model_loaded_before_start(chip):
    """A static model's tasks are launched once, into unaging files, and then run twice."""
    capture = counting(chip)
    host, kernels = capture.host, (("conv", CUBE), ("relu", VECTOR))
    host.call(MODEL, "ModelLoad", -9 * MS, None, item=7, life="unaging")
    for task, (name, core) in enumerate(kernels):
        at = -8 * MS + task * MS
        host.call(raw.NODE, "launch", at, at + 9 * US, item=host.hash(name), life="unaging")
        host.node(at + US, name, name.title(), core, 8, life="unaging")
        host.tensors(at + US, name, [Tensor((1, 3, 224, 224), format=0)], life="unaging")
        host.launch(at + 4 * US, core.task_type, 9, task, name=name, life="unaging")
    host.call(MODEL, "ModelLoad", -2 * MS, None, item=7, life="unaging")
    for request in (1, 2):
        host.call(
            MODEL, "ModelExecute", capture.now, capture.now + 20 * US, item=7, request=request
        )
        for task, (_, core) in enumerate(kernels):
            capture.now += 100 * US
            capture.kernels += 1
            capture.run(capture.device, capture.now, 40 * US, 9, task, core)
        capture.now += 100 * US
    return workload(capture)


add("model-loaded-before-start-910b", model_loaded_before_start, ASCEND_910B)
add("model-loaded-before-start-310b", model_loaded_before_start, ASCEND_310B)


def tensors_and_attributes(chip):
    capture = Capture(chip)
    inputs = [Tensor((n + 1, 16), data_type=n, format=n) for n in range(11)]
    outputs = [Tensor((1, 2, 3, 4, 5, 6, 7, 8), 27, 29, True), Tensor((), 9, 4 | 16 << 8, True)]
    capture.kernel("exactly_five", tensors=inputs[:4] + outputs[:1])
    capture.kernel("no_outputs", tensors=inputs[:1])
    capture.kernel("scalars", tensors=[Tensor(()), Tensor((), is_output=True)])
    capture.kernel("unknown_numbers", tensors=[Tensor((4,), 150, 150), Tensor((2**32 - 1, 2))])
    capture.kernel("concat", tensors=inputs + outputs, attributes="axis:1|N:11")
    capture.kernel("no_inputs", tensors=outputs[:1], attributes="value:0.5")
    return capture


add("tensors-and-attributes-910b", tensors_and_attributes, ASCEND_910B)
add("tensors-and-attributes-310b", tensors_and_attributes, ASCEND_310B)


def attributes_then_none():
    capture = Capture()
    capture.kernel("with_attributes", attributes="axis:1")
    capture.kernel("without")
    return capture


add(
    "attributes-then-none",
    attributes_then_none,
    vendor_is_wrong={"msprof.db:attrInfo": "An operator without any gets the previous one's."},
)


def copies(chip):
    capture = workload(Capture(chip))
    for size, direction, tasks in ((4096, 1, 1), (150 << 20, 2, 3), (512, 3, 1)):
        at = capture.now
        capture.now += 200 * US
        capture.host.call(ACL, "aclrtMemcpyAsync", at, at + 9 * US)
        capture.host.copy(at + 2 * US, size, 64 << 20, direction)
        for part in range(tasks):
            task, start = capture.take_task_id(2), at + (part + 1) * 40 * US
            capture.host.launch(at + 2 * US, "MEMCPY_ASYNC", 2, task)
            capture.device.task(start, start + 25 * US, 2, task, raw.COPY_ENTRY)
    capture.other_task("aclrtMemcpyAsync", "MEMCPY_ASYNC", raw.COPY_ENTRY)
    return capture


add("copies-910b", copies, ASCEND_910B)
add("copies-310b", copies, ASCEND_310B)


def blocks_in_task_tracks(level):
    capture = counting(level=level)
    for in_node in (True, False):
        capture.kernel("cube", CUBE, blocks=21, blocks_in_track=True, in_node=in_node)
        capture.kernel("vector", VECTOR, blocks=41, blocks_in_track=True, in_node=in_node)
        add_mixed_kernels(capture, blocks_in_track=True, in_node=in_node)
    return capture


add("blocks-in-task-tracks", blocks_in_task_tracks, "l1")
add("blocks-in-task-tracks-level0", blocks_in_task_tracks, "l0")


def scheduler_block_counts(chip):
    """When tiling runs on the device, the host reports 65535 blocks and the scheduler the truth."""
    capture = workload(counting(chip))
    task, start = capture.kernel("tiled_on_device", VECTOR, blocks=65535)
    capture.device.block_count(start + US, 2, task, 12)
    if chip is ASCEND_910B:
        task, start = capture.kernel("mixed_tiled_on_device", CUBE_LED, blocks=3, ratio=2)
        capture.device.block_count(start + US, 2, task, 6, 1)
    return capture


OPERATORS_ARE_LOST = dict.fromkeys(
    ("op_summary.csv", "op_statistic.csv", "task_time.csv", "msprof.json", "msprof.db"),
    "To apply the counts it empties its table of operators, then fails to refill it: its log says "
    "that 24 values were supplied for 26 columns.",
)
add(
    "scheduler-block-counts-910b",
    scheduler_block_counts,
    ASCEND_910B,
    vendor_is_wrong=OPERATORS_ARE_LOST,
)
add(
    "scheduler-block-counts-310b",
    scheduler_block_counts,
    ASCEND_310B,
    vendor_is_wrong=OPERATORS_ARE_LOST,
)


def l2_cache(chip):
    capture = Capture(chip)
    capture.options["l2CacheTaskProfiling"] = "on"
    capture.options["l2CacheTaskProfilingEvents"] = "0xF6,0xFB,0xFC,0xBF,0x90,0x91,0x9C,0x9D"
    for seed, name in enumerate(("first", "second", "idle")):
        task, start = capture.kernel(name)
        capture.device.l2_cache(start, 2, task, raw.distinct_counts(seed * 50, name != "idle"))
    return capture


add("l2-cache-910b", l2_cache, ASCEND_910B)
add("l2-cache-310b", l2_cache, ASCEND_310B)


def l2_cache_with_wrapped_ids():
    capture = l2_cache(ASCEND_910B)
    capture.next_task[0, 2] = 0
    capture.flip(2, 1)
    task, start = capture.kernel("second_lap")
    capture.device.l2_cache(start, 2, task, raw.distinct_counts(400, 3))
    return capture


add(
    "l2-cache-with-wrapped-ids",
    l2_cache_with_wrapped_ids,
    vendor_is_wrong={"l2_cache.csv:Op Name": "All kernels with one id get the last one's name."},
)


def nested_calls(chip):
    """A framework's call holds several launches and a synchronisation."""
    capture = Capture(chip)
    begin = capture.now - 10 * US
    workload(capture)
    capture.host.call(raw.RUNTIME, "StreamSynchronize", capture.now, capture.now + 50 * US)
    capture.host.call(ACL, "aclnnComposite", begin, capture.now + 60 * US)
    capture.now += 100 * US
    return workload(capture)


add("nested-calls-910b", nested_calls, ASCEND_910B)
add("nested-calls-310b", nested_calls, ASCEND_310B)


def unnamed_api_types(chip):
    capture = workload(Capture(chip))
    for level, number in ((ACL, 0x30FFF), (ACL, 0x5FFFF), (raw.RUNTIME, 1234), (MODEL, 77)):
        capture.host.call(level, number, capture.now, capture.now + 7 * US)
        capture.now += 50 * US
    return capture


add("unnamed-api-types-910b", unnamed_api_types, ASCEND_910B)
add("unnamed-api-types-310b", unnamed_api_types, ASCEND_310B)


def two_devices(chip=ASCEND_910B):
    capture = counting(chip, devices=(0, 3))
    for turn in range(3):
        for device in (3, 0):
            core = CUBE if turn == 1 else VECTOR
            name, where = f"kernel_{turn}_on_{device}", {"thread": raw.THREAD + device}
            capture.kernel(
                name, core, op_type="Op", device=device, duration=(9 + device) * US, **where
            )
    return capture


add("two-devices-910b", two_devices)
add(
    "two-devices-310b",
    two_devices,
    ASCEND_310B,
    vendor_is_wrong={
        "api_statistic.csv": "It lists all of the host's calls under each device, so twice.",
        "msprof.json": "The pid of an overlap layer depends on the order it visits devices in.",
    },
)
add("x86-host-without-frequency", lambda: workload(counting(host_mhz="")))
add("x86-host-at-gigahertz", lambda: workload(counting(host_mhz="2599.998000")))
