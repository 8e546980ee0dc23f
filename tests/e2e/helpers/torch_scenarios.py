"""The folders on which torch_npu's analyser has confirmed ours."""

import json
import shutil
import struct

from helpers.framework_scenario import FrameworkScenario
from helpers.sample_scenarios import SAMPLES_DIFFER

OPERATORS, QUEUE, MEMORY = "torch.op_range", "torch.op_mark", "torch.memory_usage"


def read_records(folder, file):
    """The values of a FRAMEWORK file's items, and their type."""
    data, at, records, kind = (folder / "FRAMEWORK" / file).read_bytes(), 0, [], 0
    while at < len(data):
        kind, length = struct.unpack_from("<HI", data, at)
        records.append(data[at + 6 : at + 6 + length])
        at += 6 + length
    return records, kind


def item(kind, value):
    return struct.pack("<HI", kind, len(value)) + value


def edit_records(folder, file, edit):
    """`edit` gives the new list of values."""
    records, kind = read_records(folder, file)
    (folder / "FRAMEWORK" / file).write_bytes(b"".join(item(kind, each) for each in edit(records)))


def edit_info(folder, *, activities=None, **options):
    path = next(folder.glob("profiler_info*.json"))
    info = json.loads(path.read_text())
    info["config"]["experimental_config"] |= options
    if activities:
        info["config"]["common_config"]["activities"] = [f"ProfilerActivity.{activities}"]
    path.write_text(json.dumps(info))


def keep_cpu(folder):
    edit_info(folder, activities="CPU")
    shutil.rmtree(next(folder.glob("PROF_*")))


def keep_npu(folder):
    edit_info(folder, activities="NPU")
    shutil.rmtree(folder / "FRAMEWORK")


def forget_steps(folder):
    edit_records(folder, OPERATORS, lambda ops: [op for op in ops if b"ProfilerStep#" not in op])
    edit_info(folder, _profiler_level="Level2")


def roughen(folder):
    """What a real recording has: it starts mid-way, and has the program's own text."""
    named = item(2, 'record "é", 模型\\'.encode()) + item(10, b"mat1_size:[2, 3];mat2_size:[3]")
    edit_records(
        folder,
        OPERATORS,
        lambda ops: [op[:58] + named if b"DataLoader" in op else op for op in ops],
    )
    edit_records(folder, QUEUE, lambda marks: marks[1:-1])
    edit_records(folder, MEMORY, lambda events: [e for n, e in enumerate(events) if n % 7 != 3])
    calls = folder / "FRAMEWORK/torch.python_tracer_func"
    calls.write_bytes(calls.read_bytes()[5 * 33 : -3 * 33])
    edit_records(folder, "torch.python_tracer_hash", lambda names: names[:-2])
    metadata = {"note": 'é "模型" 😀\n', "rates": [1.0, 2.5e-7, 3, None, True], "empty": {}}
    (folder / "profiler_metadata.json").write_text(json.dumps(metadata, indent=2))


def job(flags, must_write, rank=0, **settings):
    main = f"ascend_pytorch_profiler_{rank}.db"
    files = tuple(f"{main}/{name}" if name.isupper() else name for name in must_write)
    return FrameworkScenario(f"--framework pt --layers 1 {flags}", files, rank, **settings)


HOST = (
    "trace_view.json",
    "operator_details.csv",
    "operator_memory.csv",
    "memory_record.csv",
    "PYTORCH_API",
    "OP_MEMORY",
    "MEMORY_RECORD",
    "GC_RECORD",
)
DEVICE = ("kernel_details.csv", "step_trace_time.csv", "analysis.db/StepTraceTime", "TASK")
COLLECTIVES = (
    "communication.json",
    "communication_matrix.json",
    "analysis.db/CommAnalyzerTime",
    "analysis.db/CommAnalyzerBandwidth",
    "analysis.db/CommAnalyzerMatrix",
)
ALL = (*HOST, *DEVICE, *COLLECTIVES, "STEP_TIME", "op_statistic.csv", "npu_module_mem.csv")
ANY_TASK_OF_A_LAUNCH = dict.fromkeys(
    (
        "trace_view.json",
        *(f"operator_details.csv:Device {t} Duration(us)" for t in ("Self", "Total")),
    ),
    "Of the tasks of one launch it takes the first in msprof's timeline, whose layers come in "
    "the order in which threads finish.",
)
NAMES_ITS_OWN_HOST = dict.fromkeys(
    ("ascend_pytorch_profiler_0.db:hostUid", "ascend_pytorch_profiler_0.db:hostName"),
    "Without a capture it names the machine that analyses, not the one that recorded.",
)

TORCH = {
    "train": job("--ranks 4 --leak-rank 1", ALL, 1),
    "without-queue": job("--task-queue off", ALL),
    "pipeline": job("--ranks 6 --ranks-per-host 2 --pipeline-parallel 3", ALL, 3),
    "level-0": job("--level 0 --ranks 4", (*HOST, *DEVICE, "task_time.csv")),
    "level-none": job(
        "", HOST, edit=lambda folder: edit_info(folder, _profiler_level="Level_none")
    ),
    "without-steps": job(
        "", (*HOST, *DEVICE, *COLLECTIVES, "data_preprocess.csv"), edit=forget_steps
    ),
    "varied": job("--steps 12 --variants 300 --streams 20 --frames 60", ALL),
    "one-step": job("--job serve --steps 1", ALL),
    "rough": job("--steps 2", (*ALL, "META_DATA"), edit=roughen),
    "dynamic-graph": job("--execution dynamic-graph", (*ALL, "NPU_OP_MEM")),
    "static-graph": job("--execution graph --steps 1", ALL),
    "replay": job("--job serve --execution replay --steps 2", ALL),
    "ai-cpu": job("--collectives aicpu", ALL),
    "fused": job(
        "--collectives fused", (*DEVICE, *COLLECTIVES), vendor_is_wrong=ANY_TASK_OF_A_LAUNCH
    ),
    "system": job(
        "--system --steps 2",
        (*ALL, "nic.csv", "roce.csv", "pcie.csv", "hccs.csv"),
        vendor_is_wrong=SAMPLES_DIFFER,
    ),
    "cpu-only": job("", (*HOST, "STEP_TIME"), edit=keep_cpu, vendor_is_wrong=NAMES_ITS_OWN_HOST),
    "npu-only": job("", (*DEVICE, *COLLECTIVES), edit=keep_npu),
}
