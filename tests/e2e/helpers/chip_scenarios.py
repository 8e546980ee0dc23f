"""Each chip, simulated with every source that it has, and with each group of core counters."""

import json
import struct
from functools import partial

from helpers.capture_edits import mark_steps_on_ai_cpu, only_slice, records, rewrite
from helpers.chip_builder import add_firmware_copies, old_queue_events, running_310p
from helpers.sample_scenarios import CORES, HOST, NETWORK, SAMPLES_DIFFER, files
from helpers.simulated_scenarios import DP_TICKS, EAGER, FIRST_REDUCE_UNDERFLOWS, job

SMALL = "--layers 1 --steps 2"
ALONE = "--ranks 1 --layers 1 --steps 1"
TWICE_ALONE = "--ranks 1 --layers 1 --steps 2"
# The summaries and tables that only some chips have.
SOURCES = {
    "310": ("ddr nic dvpp llc_bandwidth", ""),
    "310b": ("ddr nic dvpp llc_read_write l2_cache", "DDR NIC LLC ACC_PMU NETDEV_STATS"),
    "310p": ("hbm ddr pcie hccs llc_read_write l2_cache", "HBM DDR PCIE HCCS LLC NETDEV_STATS"),
    "910a": (
        "hbm ddr pcie hccs nic roce dvpp llc_read_write l2_cache",
        "HBM DDR PCIE HCCS NIC ROCE LLC NETDEV_STATS",
    ),
    "910b": (
        "hbm pcie hccs nic roce dvpp llc_read_write l2_cache soc_pmu",
        "HBM PCIE HCCS NIC ROCE LLC QOS SIO ACC_PMU NETDEV_STATS",
    ),
    "950": (
        "hbm pcie dvpp llc_read_write l2_cache soc_pmu page_fault ub ccu_mission ccu_channel",
        "HBM PCIE LLC QOS SIO UB CCU DPU_TASK AICORE_FREQ",
    ),
}
SOURCES["a3"] = SOURCES["910b"]
LACKS = {
    "310": ("msprof.db", "npu_module_mem", "ai_cpu_"),
    "950": ("msprof.db/MEMCPY_INFO", "ts_cpu_"),
}
ONLY_OURS = {"block_imbalance.csv": "It has no such key."}
DIFFERS = {"310": {"msprof.db": "It writes no database for this chip."}}
OFFLOAD_DIFFERS = {
    **dict.fromkeys(
        ("msprof.db/CCU:args", "msprof.db/DPU_TASK:args"),
        "It writes these as a JSON list of names and values, not as an object.",
    ),
    "msprof.db/CCU:globalTaskId": "Its rows refer to no task.",
}
COPY_TIMES = {
    f"msprof.json:args/{name} Time": "It leaves out the tab that ends its other times."
    for name in ("Receive", "Start", "End")
}
BLOCK_ERRORS = (
    "blockPmu has no matched log",  # On the 910B it expects blocks only from mixed kernels.
    "tasks or block mismatching",  # It pairs the 950's block logs by task, though they overlap.
)


def must_write(chip, *names):
    return tuple(name for name in names if not name.startswith(LACKS.get(chip, ())))


def on_chip(chip, options, names, wrong=None, errors=(), **settings):
    if "--all-sources" in options and chip in ("310", "310p", "910a"):
        wrong = COPY_TIMES | (wrong or {})
    return job(
        f"--chip {chip} {options}",
        must_write(chip, *names),
        vendor_is_wrong=SAMPLES_DIFFER | ONLY_OURS | DIFFERS.get(chip, {}) | (wrong or {}),
        vendor_errors=(*BLOCK_ERRORS, *errors),
        **settings,
    )


def drop_sources(stems, capture):
    for stem in stems.split():
        for path in capture.rglob(f"{stem}*"):
            path.unlink()


def keep_counters_of(kept, capture):
    """Of a 310P that has the counters of both kinds of core, the vendor exports only one."""
    dropped, prefix = ("aiVectorCore", "aiv") if kept == "cube" else ("aicore", "ai_core")
    drop_sources(f"{dropped}.data", capture)
    for path in capture.rglob("sample.json"):
        options = json.loads(path.read_text()) | {f"{prefix}_profiling": "off"}
        rewrite(path, [json.dumps(options).encode()])


UNCOMPARED = {
    # The vendor's timeline fails on the first, and it gives each change in the second twice.
    **dict.fromkeys(("910b", "a3"), partial(drop_sources, "instr.group_ lpmFreqConv")),
    "310b": partial(drop_sources, "instr.group_"),  # It gives empty tracks.
    "310p": partial(keep_counters_of, "cube"),
    "950": partial(drop_sources, "hccs.data"),  # It does not read them.
}

# The file, a record's size, and the place and number of its counts.
COUNTERS = {
    "310": ("aicore.data", 112, 24, 8),
    "310p": ("aicore.data", 128, 32, 8),
    "910a": ("aicore.data", 128, 32, 8),
    "950": ("ffts_profile.data", 128, 32, 10),
}


def count_group(chip, group, events, capture):
    """Says that other events were counted, and makes all counts differ."""
    for path in capture.rglob("sample.json"):
        options = json.loads(path.read_text())
        for prefix in ("ai_core", "aiv"):
            if options[f"{prefix}_profiling"] == "on":
                options |= {f"{prefix}_metrics": group, f"{prefix}_profiling_events": events}
        rewrite(path, [json.dumps(options).encode()])
    source, size, place, slots = COUNTERS[chip]
    path = only_slice(capture, source)
    parts = records(path, size)
    weights = (811, 523, 307, 419, 1103, 211, 1301, 59, 701, 157)[:slots]
    for number, part in enumerate(parts):
        struct.pack_into(f"<{slots}Q", part, place, *(97 * (w + number) for w in weights))
    rewrite(path, parts)


OLDER_GROUPS = {
    "PipeUtilization": "0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55",
    "ArithmeticUtilization": "0x49,0x4a,0x4b,0x4c,0x4d,0x4e,0x4f",
    "Memory": "0x15,0x16,0x31,0x32,0xf,0x10,0x12,0x13",
    "MemoryL0": "0x1b,0x1c,0x21,0x22,0x27,0x28,0x29,0x2a",
    "MemoryUB": "0x10,0x13,0x37,0x38,0x3d,0x3e,0x43,0x44",
    "ResourceConflictRatio": "0x64,0x65,0x66",
}
GROUPS = dict.fromkeys(("310", "310p", "910a"), OLDER_GROUPS) | {
    "950": {
        "PipeUtilization": "0x501,0x301,0x1,0x701,0x202,0x203,0x34,0x35,0x714",
        "ArithmeticUtilization": "0x323,0x324",
        "Memory": "0x400,0x401,0x56f,0x571,0x570,0x572,0x707,0x709",
        "MemoryL0": "0x304,0x703,0x306,0x705,0x712,0x30a,0x308",
        "MemoryUB": "0x3,0x5,0x70c,0x206,0x204,0x571,0x572",
        "ResourceConflictRatio": "0x540,0x556,0x502,0x528",
        "L2Cache": "0x424,0x425,0x426,0x42a,0x42b,0x42c",
    }
}

ON_CHIPS = {
    f"{chip}-all": on_chip(
        chip,
        f"--all-sources {SMALL}",
        (*EAGER, *HOST, *NETWORK, "aicpu.csv", *files(*sources)),
        OFFLOAD_DIFFERS if chip == "950" else None,
        edit=UNCOMPARED.get(chip),
    )
    for chip, sources in SOURCES.items()
}
ON_CHIPS["310p-vector-counters"] = on_chip(
    "310p", f"--all-sources {ALONE}", ("op_summary.csv",), edit=partial(keep_counters_of, "vector")
)
ON_CHIPS["310-capacity"] = on_chip(
    "310", f"--llc-capacity {ALONE}", files("llc_aicpu llc_ctrlcpu", "")
)
for chip, groups in GROUPS.items():
    for group, events in groups.items():
        edit = partial(count_group, chip, group, events)
        ON_CHIPS[f"{chip}-{group}"] = on_chip(chip, ALONE, ("op_summary.csv",), edit=edit)
    has_vectors = chip in ("310p", "950")
    ON_CHIPS[f"{chip}-cores"] = on_chip(chip, f"--sample-cores {ALONE}", CORES[: 1 + has_vectors])
for chip in ("310b", "310p", "910a", "950"):
    ON_CHIPS[f"{chip}-dynamic-graph"] = on_chip(
        chip,
        f"--execution dynamic-graph {SMALL}",
        (*EAGER, "memory_record.csv", "operator_memory.csv", "aicpu_mi.csv", "dp.csv"),
        FIRST_REDUCE_UNDERFLOWS | DP_TICKS,
    )
    ON_CHIPS[f"{chip}-graph"] = on_chip(
        chip,
        f"--execution graph --ranks 4 --ranks-per-host 2 {SMALL}",
        (*EAGER, "fusion_op.csv", "static_op_mem.csv"),
        FIRST_REDUCE_UNDERFLOWS,
    )
# Of a graph on the 310, the vendor exports only chosen iterations.
ON_CHIPS["310-iteration"] = on_chip(
    "310",
    "--execution graph --ranks 1 --layers 1 --steps 2",
    ("op_summary.csv", "task_time.csv", "fusion_op.csv"),
    dict.fromkeys(
        ("msprof.json", "task_time.csv:Time(%)"),
        "It loses the start of the iteration's first task, which then starts at the host's boot.",
    ),
    flags=("--model-id", "1", "--iteration-id", "1"),
)
for execution, names in (
    ("graph", ("static_op_mem.csv", "step_trace.csv")),
    ("dynamic-graph", ("memory_record.csv", "operator_memory.csv", "aicpu_mi.csv", "dp.csv")),
):
    ON_CHIPS[f"310-{execution}"] = on_chip(
        "310",
        f"--execution {execution} --ranks 1 --layers 1 --steps 2",
        names,
        DP_TICKS,
        flags=("--model-id", "1", "--iteration-id", "1"),
        compares_only=names,
    )
for chip in ("310p", "950"):
    ON_CHIPS[f"{chip}-replay"] = on_chip(chip, "--job serve --layers 1 --execution replay", EAGER)
ON_CHIPS["950-all-level-0"] = on_chip(
    "950", f"--all-sources --level 0 {TWICE_ALONE}", ("op_summary.csv",), edit=UNCOMPARED["950"]
)
ON_CHIPS["950-level-0"] = on_chip("950", f"--level 0 {SMALL}", ("op_summary.csv",))
ON_CHIPS["310p-copies"] = {
    "write": add_firmware_copies(
        running_310p(), [(7, 0, 1), (7, 1, 3), (7, 2, 9), (8, 0, 10), (8, 1, 14), (8, 2, 16)]
    ).write,
    "must_write": ("task_time.csv", "msprof.json"),
    "vendor_is_wrong": COPY_TIMES,
}
for form in ("new", "old"):
    ON_CHIPS[f"310p-queues-{form}"] = on_chip(
        "310p",
        "--job serve --execution graph --ranks 1 --layers 1",
        ("step_trace.csv", "step_trace.json"),
        edit=partial(mark_steps_on_ai_cpu, form == "old"),
    )
for chip in ("310b", "310p", "910a", "910b", "950"):
    for form in ("current",) if chip == "950" else ("current", "old", "oldest"):
        ON_CHIPS[f"{chip}-all-dynamic-graph-{form}"] = on_chip(
            chip,
            f"--all-sources --execution dynamic-graph --records {form} {TWICE_ALONE}",
            ("op_summary.csv", "step_trace.csv", "aicpu.csv", "dp.csv"),
            DP_TICKS,
            edit=UNCOMPARED.get(chip),
        )
for chip, form in (("310p", "current"), ("310p", "old"), ("910b", "old"), ("950", "current")):
    ON_CHIPS[f"{chip}-all-replay-{form}"] = on_chip(
        chip,
        f"--all-sources --execution replay --records {form} {TWICE_ALONE}",
        ("op_summary.csv", "msprof.db/COMPUTE_TASK_INFO"),
        edit=UNCOMPARED.get(chip),
    )
for form in ("current", "old", "oldest"):
    names = ("task_time.csv", "step_trace.csv", "aicpu.csv", "dp.csv")
    ON_CHIPS[f"310-all-dynamic-graph-{form}"] = on_chip(
        "310",
        f"--all-sources --execution dynamic-graph --records {form} {TWICE_ALONE}",
        names,
        DP_TICKS,
        flags=("--model-id", "1", "--iteration-id", "1"),
        compares_only=names,
    )
for form in ("binary", "text"):
    ON_CHIPS[f"910b-old-dp-{form}"] = {
        "write": old_queue_events(form == "text").write,
        "must_write": ("dp.csv",),
        "vendor_is_wrong": DP_TICKS,
    }


def as_json(chip, options, keys):
    names = tuple(f"{key}.json" for key in keys.split())
    return on_chip(
        chip,
        options,
        names,
        compares_only=names,
        our_flags=("--summary-format", "json"),
        vendor_summary_flags=("--format", "json"),
    )


ON_CHIPS |= {
    "950-json": as_json(
        "950", f"--all-sources {SMALL}", "ub ccu_mission ccu_channel l2_cache soc_pmu"
    ),
    "310-json": as_json("310", f"--system {ALONE}", "llc_bandwidth task_time"),
    "310-capacity-json": as_json("310", f"--llc-capacity {ALONE}", "llc_aicpu llc_ctrlcpu"),
}
