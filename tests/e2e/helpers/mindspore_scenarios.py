"""The folders on which MindSpore's analyser has confirmed ours.

The command that runs it has to take three options: `--step-list`, `--v26` for the analyser of
version 2.6, and `--hccl-layer`, which sets its constant TimelineLayerName.HCCL. Without the last,
the analyser is as it was released.
"""

from helpers import mindspore_edits as edits
from helpers.framework_scenario import FrameworkScenario
from helpers.sample_scenarios import SAMPLES_DIFFER

TRACE = ("trace_view.json",)
KERNELS = (*TRACE, "kernel_details.csv", "step_trace_time.csv", "api_statistic.csv")
HOST = ("dataset.csv", "operator_memory.csv", "memory_record.csv", "npu_module_mem.csv")
COLLECTIVES = (
    "communication.json",
    "communication_matrix.json",
    "communication_analyzer.db/CommAnalyzerBandwidth",
)
ALL = (*KERNELS, *HOST, *COLLECTIVES, "operator_details.csv")
PIPELINE = tuple(f"minddata_pipeline_{name}" for name in ("raw_0.csv", "summary_0.json"))
DATABASE = "ascend_mindspore_profiler_0.db"

NO_STAGES = dict.fromkeys(
    (
        f"step_trace_time.csv:{column}"
        for column in ("Stage", "Bubble", "Communication(Not Overlapped and Exclude Receive)")
    ),
    'it looks for a layer "HCCL", which msprof now calls "Communication", and so writes 0',
)
SWAPPED_IN_26 = dict.fromkeys(
    (
        f"operator_memory.csv:{moment} Total {total}(MB)"
        for moment in ("Allocation", "Release")
        for total in ("Allocated", "Reserved", "Active")
    ),
    "2.6 swaps allocated and reserved memory, which 2.7 corrects",
)
OWN_ADVICE = dict.fromkeys(
    (
        "minddata_pipeline_summary_0.csv",
        *(
            f"minddata_pipeline_summary_0.json:{key}"
            for key in (
                *(f"{of}_analysis_details/{at}" for of in ("cpu", "queue") for at in (0, 1)),
                "bottleneck_suggestion/0",
            )
        ),
    ),
    "not wrong, but our advice is in our own words",
)


def scenario(flags, must_write, *, analyser_flags=(), wrong=None, as_released=False, **others):
    return FrameworkScenario(
        f"--framework ms --layers 1 --steps {others.pop('steps', 2)} {flags}",
        must_write,
        analyser_flags=analyser_flags + (() if as_released else ("--hccl-layer", "Communication")),
        vendor_is_wrong=(wrong or {}) | (NO_STAGES if as_released else {}),
        **others,
    )


MINDSPORE = {
    "one-rank": scenario("--ranks 1", (*KERNELS, *HOST), as_released=True),
    "pynative": scenario("", (*ALL, "data_preprocess.csv", f"{DATABASE}/TASK"), as_released=True),
    "kernel-by-kernel": scenario("--execution dynamic-graph", ALL, as_released=True),
    "graph": scenario(
        "--execution graph", (*KERNELS, *PIPELINE, "static_op_mem.csv"), as_released=True
    ),
    "stages": scenario("--ranks 8 --pipeline-parallel 2 --ranks-per-host 2", ALL, rank=5),
    "level-0": scenario("--level 0", (*KERNELS, *HOST)),
    "fused": scenario("--collectives fused", ALL),
    "system": scenario(
        "--system",
        tuple(f"{name}.csv" for name in ("hbm", "nic", "roce", "pcie", "hccs")),
        wrong=SAMPLES_DIFFER,
    ),
    "no-schedule": scenario("--collectives aicpu", ALL, edit=edits.without_schedule),
    "step-list": scenario(
        "",
        ALL,
        steps=4,
        edit=edits.without_stacks,
        our_flags=("--steps", "2-3"),
        analyser_flags=("--step-list", "2,3"),
        wrong={DATABASE: "for a step_list, msprof writes it only on request"},
    ),
    "only-marks": scenario(
        "", TRACE, edit=lambda folder: edits.set_parameters(folder, profiler_level="LevelNone")
    ),
    "only-cpu": scenario("--execution graph", (*TRACE, *PIPELINE), edit=edits.cpu_only),
    "only-npu": scenario("", (*KERNELS, *COLLECTIVES), edit=edits.npu_only),
    "iterator": scenario("--execution graph", PIPELINE, edit=edits.with_iterator),
    "strained-pipeline": scenario(
        "--execution graph", PIPELINE, edit=edits.with_strained_pipeline, wrong=OWN_ADVICE
    ),
    "odd-records": scenario("", ALL, edit=edits.with_odd_records),
    "version-2.6": scenario(
        "",
        (*KERNELS, *HOST, *COLLECTIVES),
        edit=edits.as_version_26,
        analyser_flags=("--v26",),
        wrong=SWAPPED_IN_26,
        as_released=True,
    ),
}
