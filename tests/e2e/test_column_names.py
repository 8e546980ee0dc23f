"""`--names cann8`, against real results of CANN 8 and by every way into an export."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from helpers.asking import ask, report, results_of
from helpers.harness import PROJECT, Export, binary, export, npuprof, read_csv, read_json, run_tool
from helpers.simulated_scenarios import simulate

CANN8 = ("--names", "cann8")
OLD_NAMES = {"Block Num": "Block Dim", "Mix Block Num": "Mix Block Dim"}
DATABASE = "ascend_pytorch_profiler_0.db"
# The columns in msprof before its commit 14417d429. The real database lacks the last two.
COMPUTE_TASK_INFO = """name globalTaskId blockDim mixBlockDim taskType opType inputFormats
    inputDataTypes inputShapes outputFormats outputDataTypes outputShapes attrInfo opState
    hf32Eligible"""


def framework_folder(folder, flags):
    return simulate(folder, f"--ranks 2 --layers 1 {flags}")["ranks"][0]["capture"].parent


def in_place(folder, *flags):
    npuprof("export", folder, *flags)
    return Export(folder / "ASCEND_PROFILER_OUTPUT")


def with_variable(value="cann8"):
    return os.environ | {"NPUPROF_NAMES": value, "PYTHONPATH": str(binary().parents[1] / "python")}


def headings(path):
    return list(read_csv(path)[0])


def columns(path):
    query = """SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c
               WHERE t.type = 'table' ORDER BY t.name, c.cid"""
    tables = {}
    with closing(sqlite3.connect(path.as_uri() + "?immutable=1", uri=True)) as database:
        for table, *column in database.execute(query):
            tables.setdefault(table, []).append(tuple(column))
    return tables


@pytest.fixture(scope="module")
def torch(tmp_path_factory):
    return in_place(framework_folder(tmp_path_factory.mktemp("job"), "--framework pt"), *CANN8)


def test_csv_files_have_the_headings_of_cann_8_3(torch, shared):
    real = {
        path.name: headings(path)
        for path in results_of(shared, "train-4rank-partial").glob("*.csv")
    }
    assert "Mix Block Dim" in real["kernel_details.csv"]
    assert {name: headings(torch.folder / name) for name in real} == real


def test_an_earlier_cann_8_lacks_only_the_device(torch, shared, tmp_path):
    level0 = in_place(framework_folder(tmp_path, "--framework pt --level 0"), *CANN8)
    for ours, run in ((torch, "train-2rank-text"), (level0, "train-2rank-level0")):
        real = headings(results_of(shared, run) / "kernel_details.csv")
        have = [
            name for name in headings(ours.folder / "kernel_details.csv") if name != "Device_id"
        ]
        assert "Block Dim" in real and have[: len(real)] == real


@pytest.mark.parametrize(
    ("run", "file"), [("train-2rank-db", DATABASE), ("train-4rank-partial", "analysis.db")]
)
def test_database_tables_start_with_the_real_columns(run, file, torch, shared):
    real, ours = columns(results_of(shared, run) / file), columns(torch.folder / file)
    common = real.keys() & ours.keys()
    assert common & {"COMPUTE_TASK_INFO", "StepTraceTime"}
    assert {name: ours[name][: len(real[name])] for name in common} == {
        name: real[name] for name in common
    }


def test_the_timeline_has_the_real_arguments_of_kernels_and_calls(torch, shared):
    def arguments(folder, layer):
        events = read_json(folder / "trace_view.json")
        pids = {e["pid"] for e in events if e["ph"] == "M" and e["args"].get("name") == layer}
        slices = (e for e in events if e["pid"] in pids and e["ph"] == "X")
        return {frozenset(e["args"]) for e in slices if "memcpy" not in e["name"].lower()}

    for layer in ("Ascend Hardware", "CANN"):
        real = arguments(results_of(shared, "train-2rank-text"), layer)
        assert real and real <= arguments(torch.folder, layer)


def test_only_the_names_change(shared, exported, out):
    old, current = export(shared.capture("910b-level1"), out, *CANN8), exported("910b-level1")
    assert old.rows("op_summary") == [
        {OLD_NAMES.get(name, name): cell for name, cell in row.items()}
        for row in current.rows("op_summary")
    ]
    table = "COMPUTE_TASK_INFO"
    assert [
        name for name, _ in columns(old.files()["msprof.db"])[table]
    ] == COMPUTE_TASK_INFO.split()
    query = f"SELECT * FROM {table}"
    assert old.query(query) == [row[:-2] for row in current.query(query)]
    changed = {name for name, data in old.contents().items() if data != current.contents()[name]}
    assert changed - {"npuprof.manifest"} == {"op_summary.csv", "msprof.db"}


def test_mindspore_drops_the_old_name_at_level_0(tmp_path):
    folder = framework_folder(tmp_path, "--framework ms --level 0")
    current = list(in_place(folder).rows("kernel_details")[0])
    assert "Mix Block Num" in current
    assert list(in_place(folder, *CANN8).rows("kernel_details")[0]) == [
        OLD_NAMES.get(name, name) for name in current if name != "Mix Block Num"
    ]


@pytest.mark.parametrize("form", ["csv", "db"])
def test_our_readers_take_both(form, shared, tmp_path):
    answers = []
    for names in ("current", "cann8"):
        export(shared.capture("910b-level1"), tmp_path / names, "--format", form, "--names", names)
        answers.append(report(tmp_path / names) | {"path": None, "source": None})
    assert answers[0] == answers[1]
    assert ask("diff", tmp_path / "current", tmp_path / "cann8")
    export(shared.capture("910b-level1"), tmp_path / "again", "--format", form, *CANN8)
    run_tool("compare", tmp_path / "cann8", tmp_path / "again")


def test_the_flag_wins_over_the_variable(capture, out):
    assert "Block Dim" in export(capture, out, env=with_variable()).rows("op_summary")[0]
    ours = export(capture, out, "--names", "current", env=with_variable())
    assert "Block Num" in ours.rows("op_summary")[0]


def test_an_unknown_release_is_refused(capture, out):
    assert '--names: "cann7"' in export(capture, out, "--names", "cann7", status=2).stderr
    assert 'NPUPROF_NAMES: "8"' in export(capture, out, env=with_variable("8"), status=2).stderr
    assert not out.exists()


def test_the_stand_in_follows_the_variable(capture, tmp_path):
    install = PROJECT / "python/npuprof/stand_in/install.py"
    subprocess.run([sys.executable, install, "--npuprof", binary(), tmp_path / "home"], check=True)
    command = [tmp_path / "home/tools/profiler/bin/msprof", "--export=on", f"--output={capture}"]
    subprocess.run(command, env=with_variable(), check=True)
    assert "Block Dim" in Export(capture / "mindstudio_profiler_output").rows("op_summary")[0]


HANDLER = """
import sys, types, npuprof
profiler = types.SimpleNamespace(tensorboard_trace_handler=lambda **named: None)
sys.modules.update({"torch_npu": types.SimpleNamespace(), "torch_npu.profiler": profiler})
done = types.SimpleNamespace(prof_if=types.SimpleNamespace(prof_path=sys.argv[1]))
npuprof.tensorboard_trace_handler(sys.argv[1])(done)
assert "Block Dim" in npuprof.open(sys.argv[1]).kernels.columns
"""


def test_the_handler_and_python_follow_the_variable(tmp_path):
    folder = framework_folder(tmp_path, "--framework pt")
    subprocess.run([sys.executable, "-c", HANDLER, folder], env=with_variable(), check=True)
    assert "Block Dim" in Export(folder / "ASCEND_PROFILER_OUTPUT").rows("kernel_details")[0]
