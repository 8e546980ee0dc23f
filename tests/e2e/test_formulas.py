"""No cell of any CSV file that we write runs in a spreadsheet."""

import csv
import re

import pytest
from helpers import mindspore_edits
from helpers.asking import in_a_row, write_kernels
from helpers.capture_edits import rewrite
from helpers.harness import export, npuprof
from helpers.simulated_scenarios import simulate
from helpers.torch_scenarios import OPERATORS, edit_records

NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?\t?")


def files_with_guarded_cells(folder, sign):
    guarded = set()
    for path in folder.rglob("*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            cells = {cell for row in csv.reader(file, strict=True) for cell in row}
        starts = tuple("=+-@\t\r")
        assert [c for c in cells if c.startswith(starts) and not NUMBER.fullmatch(c)] == [], path
        if any(cell.startswith("'" + sign) for cell in cells):
            guarded.add(re.sub(r"(_\d+)?\.csv", "", path.name))
    return guarded


def start_names_with(sign, capture):
    """Names in the dictionaries, and those that sources hold themselves."""
    edits = {
        "hash_dic": (rb"(?m)^(\d+:)", rb"\1" + sign),
        "type_info_dic": (rb"(?m)^(20000_\d+:)", rb"\1" + sign),
        "msproftx": (rb"step ", sign + b"tep "),
        "aicpu.data": (rb"iterator_", sign + b"terator_"),
        "-CpuUsage": (rb"(ProcessName: ?)", rb"\1" + sign),
        "-Memory": (rb"(ProcessName: ?)", rb"\1" + sign),
        "ai_ctrl_cpu": (rb"([ (])([\w/.]+\+0x|/)", rb"\1" + sign + rb"\2"),
    }
    for source, (pattern, replacement) in edits.items():
        for path in capture.rglob(f"*{source}*.slice_?"):
            rewrite(path, [re.sub(pattern, replacement, path.read_bytes())])


JOBS = {
    "--chip 950 --all-sources": """op_summary op_statistic task_time api_statistic l2_cache soc_pmu
        page_fault block_imbalance aicpu msprof_tx communication_statistic process_cpu_usage
        process_mem ctrl_cpu_top_function ai_cpu_top_function""",
    "--execution graph": "fusion_op static_op_mem",
    "--execution dynamic-graph": "operator_memory dp",
    "--chip 310": "task_time",
}


@pytest.mark.parametrize(("job", "sign"), list(zip(JOBS, "=+-@", strict=True)))
def test_names_in_a_capture(job, sign, tmp_path, out):
    capture = simulate(tmp_path / "job", f"{job} --layers 1 --steps 2")["ranks"][0]["capture"]
    start_names_with(sign.encode(), capture)
    export(capture, out, "--format", "csv")
    assert files_with_guarded_cells(out, sign) >= set(JOBS[job].split())


def test_names_of_torch_npu(tmp_path, out):
    capture = simulate(tmp_path / "job", "--framework pt --layers 1")["ranks"][0]["capture"]
    start_names_with(b"=", capture)
    edit_records(
        capture.parent, OPERATORS, lambda ops: [o.replace(b"aten:", b"=ten:") for o in ops]
    )
    export(capture.parent, out, "--format", "csv")
    assert files_with_guarded_cells(out, "=") >= {
        *("kernel_details", "operator_details", "operator_memory", "op_statistic", "api_statistic")
    }


def test_names_of_mindspore(tmp_path, out):
    capture = simulate(tmp_path / "job", "--framework ms --layers 1 --execution graph")["ranks"][0][
        "capture"
    ]
    start_names_with(b"=", capture)

    def rename(fixed, fields):
        for kind in fields.keys() & {mindspore_edits.NAME, mindspore_edits.FULL_NAME}:
            fields[kind] = fields[kind].replace(b"Default", b"=Default")
        return fixed

    mindspore_edits.edit_ranges(capture.parent, rename)
    for path in capture.parent.glob("FRAMEWORK/pipeline_profiling*"):
        path.write_text(re.sub(r'("op_type": ?")', r"\1=", path.read_text()))
    export(capture.parent, out, "--format", "csv")
    assert files_with_guarded_cells(out, "=") >= {
        *("kernel_details", "op_statistic", "minddata_pipeline_raw", "minddata_pipeline_summary")
    }


def test_steps_of_a_cluster(tmp_path, out):
    for rank in range(2):
        write_kernels(tmp_path / "job", in_a_row([[("=kernel", 5)]]), rank)
        (results,) = tmp_path.glob(f"job/worker{rank}*/ASCEND*")
        (results / "step_trace_time.csv").write_text(
            "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,"
            "Bubble,Communication(Not Overlapped and Exclude Receive),Preparing\n"
            "=1+1,5,0,0,0,0,5,0,0,0\n"
        )
    npuprof("cluster", tmp_path / "job", "-o", out)
    assert files_with_guarded_cells(out, "=") == {"cluster_step_trace_time"}
