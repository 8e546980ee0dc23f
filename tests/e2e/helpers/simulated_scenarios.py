"""Scenarios that `npuprof simulate` writes. Each is one rank of a small seeded job."""

import json
import tempfile
from functools import partial
from pathlib import Path
from shutil import move

from helpers import capture_edits as edits
from helpers.harness import npuprof

EAGER = (
    "op_summary.csv",
    "op_statistic.csv",
    "communication_statistic.csv",
    "communication.json",
    "communication_matrix.json",
    "step_trace.csv",
    "step_trace.json",
    "npu_mem.csv",
    "npu_module_mem.csv",
    "msprof_tx.csv",
    "msprof_tx.json",
    "msprof.db/COMMUNICATION_OP",
    "msprof.db/COMMUNICATION_TASK_INFO",
    "msprof.db/MEMCPY_INFO",
    "msprof.db/MSTX_EVENTS",
)
OF_ITERATIONS = (
    *(name for name in EAGER if name.endswith(".csv")),
    "msprof.json",
    "step_trace.json",
)
FIRST_REDUCE_UNDERFLOWS = {
    "step_trace.csv:Reduce Duration(us)": "It subtracts the first reduction's end from its start."
}
UNITS = """aicore aic_mac aic_scalar aic_mte1 aic_mte2 aic_fixpipe
           aiv aiv_vec aiv_scalar aiv_mte2 aiv_mte3"""
CORE_TIMES_ARE_ZERO = {
    f"op_summary.csv:{unit}_time(us)": "It gives 0 for a chosen model, and the true time otherwise."
    for unit in UNITS.split()
}
STATIC_GRAPH_FAULTS = CORE_TIMES_ARE_ZERO | {"op_summary.csv:Infer ID": "A collective gets 0."}
BOUNDARY_TASK_TWICE = dict.fromkeys(
    ("task_time.csv", "msprof.json"), "It lists the task between two chosen iterations twice."
)
DP_TICKS = {"dp.csv:Timestamp(us)": "It reads the device's ticks as nanoseconds."}
SCHEDULED = "msprof.db/COMMUNICATION_SCHEDULE_TASK_INFO"
RDMA_ENDS_AT_THE_WRONG_TASK = dict.fromkeys(
    ("msprof.db:bandwidth", "msprof.json:args/bandwidth(GB/s)"),
    "For the AI CPU's tasks it looks for a payload's end among the RDMA sends alone, of all "
    "collectives. It gives up to 126,484 GB/s for a link of 22 GB/s.",
)


def simulate(folder, flags):
    """Returns the truth, whose ranks have the path of their capture."""
    npuprof("simulate", folder, *flags.split())
    truth = json.loads((folder / "truth.json").read_text())
    for rank in truth["ranks"]:
        rank["capture"] = folder / rank["capture"]
    return truth


def write_rank(flags, rank, edit, folder):
    with tempfile.TemporaryDirectory() as scratch:
        move(simulate(Path(scratch), flags)["ranks"][rank]["capture"], folder)
    if edit:
        edit(folder)


def job(options, must_write, rank=0, edit=None, **settings):
    return {"write": partial(write_rank, options, rank, edit), "must_write": must_write, **settings}


def iterations(options, model_first_count, vendor_is_wrong=None):
    model, first, count = model_first_count.split()
    flags = ("--model-id", model, "--iteration-id", first, "--iteration-count", count)
    wrong = vendor_is_wrong or {}
    filled = tuple(name for name in OF_ITERATIONS if name not in wrong)
    return job(options, filled, edit=edits.order_logs_by_time, flags=flags, vendor_is_wrong=wrong)


GRAPH = "--ranks 4 --layers 2 --execution graph"
SIMULATED = {
    "train": job("--layers 2", (*EAGER, "aicpu.csv")),
    "train-mesh-of-8": job("--ranks 8 --tensor-parallel 8 --layers 1 --slow-link 3,6", EAGER, 3),
    "train-across-hosts": job(
        "--ranks 12 --ranks-per-host 2 --layers 1 --slow-rank 2 --clock-skew-us 700", EAGER, 5
    ),
    "analysis-database": job(
        "--ranks 8 --ranks-per-host 4 --pipeline-parallel 2 --tensor-parallel 1 --layers 1",
        (*EAGER, "communication_analyzer.db/CommAnalyzerBandwidth"),
        our_flags=("--format", "csv,json,db,analysis-db"),
    ),
    "train-pipeline": job(
        "--ranks 12 --ranks-per-host 6 --pipeline-parallel 3 --layers 1", EAGER, 5
    ),
    "train-stalls-and-leak": job("--layers 1 --steps 4 --stall-rank 0 --leak-rank 0", EAGER),
    "train-level-0": job(
        "--level 0 --ranks 4 --ranks-per-host 2 --layers 1",
        ("op_summary.csv", "msprof.db/COMMUNICATION_OP"),
    ),
    "static-graph": job(
        GRAPH,
        (*EAGER, "fusion_op.csv", "static_op_mem.csv"),
        vendor_is_wrong=FIRST_REDUCE_UNDERFLOWS,
    ),
    "dynamic-graph": job(
        "--ranks 4 --layers 2 --execution dynamic-graph",
        (*EAGER, "memory_record.csv", "operator_memory.csv", "aicpu_mi.csv", "dp.csv"),
        vendor_is_wrong=FIRST_REDUCE_UNDERFLOWS | DP_TICKS,
    ),
    "serve": job("--job serve --layers 2", EAGER),
    "serve-graph": job("--job serve --layers 1 --execution graph", (*EAGER, "fusion_op.csv")),
    "serve-replay": job("--job serve --layers 2 --steps 4 --execution replay", EAGER),
    "ai-cpu": job(
        "--collectives aicpu --ranks 8 --tensor-parallel 4 --layers 1", (*EAGER, SCHEDULED), 5
    ),
    "ai-cpu-across-hosts": job(
        "--collectives aicpu --ranks 8 --ranks-per-host 2 --pipeline-parallel 2 --layers 1",
        (*EAGER, SCHEDULED),
        2,
        vendor_is_wrong=RDMA_ENDS_AT_THE_WRONG_TASK,
    ),
    "ai-cpu-level-0": job(
        "--collectives aicpu --level 0 --ranks 4 --layers 1",
        ("op_summary.csv", "msprof.db/COMMUNICATION_TASK_INFO", SCHEDULED),
    ),
    "fused": job(
        "--collectives fused --ranks 8 --tensor-parallel 4 --layers 1", (*EAGER, SCHEDULED)
    ),
    "fused-level-0": job(
        "--collectives fused --level 0 --job serve --layers 1",
        ("op_summary.csv", "msprof.db/COMMUNICATION_OP", SCHEDULED),
    ),
    "uneven-timer": job(
        "--ranks 8 --ranks-per-host 4 --layers 1 --execution graph",
        EAGER,
        edit=edits.use_real_timer,
        vendor_is_wrong={
            **FIRST_REDUCE_UNDERFLOWS,
            "msprof.db:bandwidth": "Its floating-point times move the seventh digit.",
        },
    ),
    "side-streams": job("--ranks-per-host 1 --layers 1", EAGER, edit=edits.end_on_side_streams),
    "looped-iterations": job(
        GRAPH, EAGER, edit=edits.loop_in_one_run, vendor_is_wrong=FIRST_REDUCE_UNDERFLOWS
    ),
    "replay-short-records": job(
        "--layers 1 --execution replay",
        ("op_summary.csv", "communication.json"),
        edit=edits.shorten_captured_operators,
    ),
    "iteration-of-dynamic-graph": iterations(
        "--ranks 4 --layers 2 --execution dynamic-graph", "1 2 1", CORE_TIMES_ARE_ZERO | DP_TICKS
    ),
    "iteration-of-static-graph": iterations(GRAPH, "1 2 1", STATIC_GRAPH_FAULTS),
    "iteration-1-of-graph": iterations(GRAPH, "1 1 1", STATIC_GRAPH_FAULTS),
    "iterations-of-graph": iterations(GRAPH, "1 2 2", STATIC_GRAPH_FAULTS | BOUNDARY_TASK_TWICE),
    "iteration-of-served-graph": iterations(
        "--job serve --layers 1 --steps 4 --execution graph", "1 3 1", STATIC_GRAPH_FAULTS
    ),
    "iterations-of-program": iterations("--layers 2 --steps 4", "4294967295 2 2"),
    "iteration-of-pipeline": iterations(
        "--ranks 8 --ranks-per-host 4 --pipeline-parallel 2 --layers 1", "4294967295 1 1"
    ),
    "iteration-with-ai-cpu": iterations(
        "--collectives aicpu --ranks 4 --layers 1", "4294967295 2 1"
    ),
    "iteration-with-fused": iterations(
        "--collectives fused --ranks 4 --layers 1", "4294967295 2 1"
    ),
}
