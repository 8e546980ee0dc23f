"""The stand-in for msprof, called as the frameworks and their users call the real one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from helpers.harness import PROJECT, Export, binary, export, run_tool, snapshot, writable_copy
from helpers.simulated_scenarios import simulate

INSTALL = (sys.executable, PROJECT / "python/npuprof/stand_in/install.py", "--npuprof", binary())
SCRIPTS = "tools/profiler/profiler_tool/analysis"


def run(*command, status=0, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture(scope="module")
def home():
    with tempfile.TemporaryDirectory(suffix=" it's $中") as folder:
        run(*INSTALL, folder)
        yield Path(folder)


@pytest.fixture
def msprof(home):
    return lambda *words, **options: run(home / "tools/profiler/bin/msprof", *words, **options)


@pytest.fixture
def script(home):
    return lambda *words: run(sys.executable, home / SCRIPTS / "msprof/msprof.py", *words)


@pytest.fixture
def graph(tmp_path):
    return simulate(tmp_path / "job", "--layers 1 --execution graph")["ranks"][0]["capture"]


def files(capture):
    return Export(capture / "mindstudio_profiler_output")


def test_an_export_has_the_vendors_results(msprof, shared, tmp_path):
    folder = writable_copy(shared.capture("910b-qwen").parent, tmp_path / "run_ascend_pt")
    msprof("--export=on", f"--output={folder}")
    (capture,) = folder.glob("PROF_*")
    run_tool("compare", shared.expected("910b-qwen"), capture, "op_*", "*.db")
    assert not (folder / "ASCEND_PROFILER_OUTPUT").exists()


def test_torch_npu_finds_what_it_looks_for(home, msprof, script, graph):
    for words in ("--type", "text(which will also export the database)", "include text, db, all"):
        assert words in msprof("--help", env={**os.environ, "COLUMNS": "20"}).stdout
    prefix = str((home / "tools/profiler/bin/msprof").resolve()).split("tools")[0]
    assert Path(prefix, SCRIPTS, "msprof/msprof.py").is_file()
    script("export", "all", "--help")
    msprof("--export=on", "--type=all", f"--output={graph}")
    *names, last = (graph / "finish.txt").read_text().splitlines()
    assert last == "done" and set(names) > {path.name for path in files(graph).files().values()}


@pytest.mark.parametrize(("kind", "pattern"), [("db", "msprof_*.db"), ("text", "*/op_summary_*")])
def test_it_outlasts_torch_npus_next_look_for_its_files(kind, pattern, msprof, tmp_path):
    """torch_npu looks every 0.1 s, and gives up when msprof ends. Load only lengthens the wait."""
    truth = simulate(tmp_path / "job", "--framework pt --ranks 1 --layers 1")
    capture = truth["ranks"][0]["capture"]
    msprof("--export=on", f"--type={kind}", f"--output={capture}")
    (file,) = capture.glob(pattern)
    assert time.time() - file.stat().st_ctime > 0.5


def test_a_failed_export_does_not_keep_torch_npu_waiting(msprof, graph):
    for path in graph.glob("*/info.json*"):
        path.unlink()
    assert "info.json" in msprof("--export=on", "--type=all", "--output", graph, status=1).stderr
    assert (graph / "finish.txt").read_text() == "done\n"


def test_mindspore_learns_the_clock_and_the_driver(home, graph):
    command = (sys.executable, home / SCRIPTS / "interface/get_msprof_info.py")
    data = json.loads(run(*command, "-dir", graph / "host").stdout)["data"]
    assert data["host_info"]["cpu_info"][0]["Frequency"] == "100.000000"
    assert data["version_info"]["drv_version"] == 467992


def test_a_salvaged_export_succeeds_with_a_warning(msprof, graph):
    path = graph / "device_0/data/stars_soc.data.0.slice_0"
    path.write_bytes(path.read_bytes()[:-13])
    assert "stars_soc" in msprof("--export=on", f"--output={graph}").stderr
    assert files(graph).rows("op_summary")


def test_both_forms_choose_iterations(msprof, script, graph, out):
    flags = ("--model-id", 1, "--iteration-id", 2, "--iteration-count", 2)
    wanted = export(graph, out, *flags, "--format", "csv,json").contents()
    wanted = {name: data for name, data in wanted.items() if not name.startswith("communication.")}
    del wanted["communication_matrix.json"]
    for kind in ("timeline", "summary"):
        script("export", kind, "-dir", graph, *flags)
    assert files(graph).contents() == wanted and not list(graph.glob("*.db"))
    earlier = {path: path.read_bytes() for path in files(graph).files().values()}
    msprof("--export=ON", "--output", graph, "--summary-format=json", *flags)
    (summary,) = graph.glob("*/op_summary_*.json")
    assert {row["Infer ID"] for row in json.loads(summary.read_bytes())} == {2, 3}
    assert {path: path.read_bytes() for path in earlier} == earlier
    msprof("--export=on", "--type=db", "--output", graph, *flags)
    assert len(list(graph.glob("msprof_*.db"))) == 1


def test_a_query_lists_iterations_by_their_length(msprof, script, graph):
    truth = json.loads((graph.parent / "truth.json").read_text())["ranks"][0]["steps"]
    slowest = sorted((1, 2, 3), key=lambda step: truth[step - 1][0] - truth[step - 1][1])
    raw = snapshot(graph)
    printed = msprof("--query=on", f"--output={graph}").stdout
    header, device, _host = (
        [cell.strip() for cell in row.split("\t")] for row in printed.splitlines()
    )
    row = dict(zip(header, device, strict=True))
    assert (row["Model ID"], row["Iteration Number"], row["Rank ID"]) == ("1", "3", "0")
    assert row["Top Time Iteration"] == ",".join(map(str, slowest))
    assert msprof("--parse=on", f"--output={graph}").stdout == printed
    assert (
        script("import", "-dir", graph).stdout == script("query", "-dir", graph).stdout == printed
    )
    assert snapshot(graph) == raw


def test_an_analysis_leaves_the_export_alone(msprof, script, graph):
    msprof("--export=on", f"--output={graph}")
    before, analysis = files(graph).contents(), Export(graph / "analyze")
    for path in analysis.files().values():
        path.unlink()
    script("analyze", "-dir", graph, "-r", "communication_matrix")
    assert list(analysis.files()) == ["communication_analyzer.db", "communication_matrix.json"]
    analysis.files()["communication_analyzer.db"].unlink()
    msprof("--analyze=on", "--type=db", f"--output={graph}")
    assert "communication_analyzer.db" in analysis.files() and files(graph).contents() == before
    assert "--rule" in msprof("--analyze=on", "--rule=x", f"--output={graph}", status=2).stderr


def test_clear_removes_only_the_vendors_intermediate_files(msprof, graph):
    raw = snapshot(graph / "host")
    (graph / "host/sqlite").mkdir()
    (graph / "host/sqlite/api_event.db").write_text("stale")
    msprof("--export=on", "--clear=on", f"--output={graph.parent}")
    assert snapshot(graph / "host") == raw


@pytest.mark.parametrize(
    "typed",
    [
        b'{"json_process": {"cann": true, "ascend": false, "npu_mem": true, "ub": true}}',
        '{"json_process": {\r\n" CANN": "True",\r\n\r\n"npu_mem": true}}'.encode("utf-8-sig"),
        '{"json_process": {"cann": true, "npu_mem": true}}'.encode("utf-16"),
    ],
)
def test_reports_choose_layers_and_leave_summaries_whole(typed, msprof, graph, tmp_path):
    (tmp_path / "reports.json").write_bytes(typed)
    msprof("--export=on", f"--output={graph}", f"--reports={tmp_path / 'reports.json'}")
    ours = files(graph)
    layers = {event["args"]["name"] for event in ours.events() if event["name"] == "process_name"}
    assert layers == {"CANN", "NPU MEM"} and ours.rows("task_time")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "json_process"),
        ('{"json_process": {"can": true}}', "'can' is none of"),
        ('{"json_process": {"cann": 2}}', "not true or false"),
    ],
)
def test_a_faulty_reports_file_is_named(typed, cause, msprof, graph, tmp_path):
    (tmp_path / "reports.json").write_text(typed)
    words = ("--export=on", f"--output={graph}", "--reports", tmp_path / "reports.json")
    message = msprof(*words, status=1).stderr
    assert "reports.json" in message and cause in message and not files(graph).files()


def test_collection_goes_on_to_the_real_msprof(home, msprof, tmp_path):
    words = ("--output", "a b", "--task-time=l1", "python", "train.py", "--export=on", "--help")
    path = f"{home}/tools/profiler/bin:{tmp_path}:/usr/bin"
    assert "no real msprof" in msprof(*words, env={"PATH": path}, status=1).stderr
    (tmp_path / "msprof").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 7\n')
    (tmp_path / "msprof").chmod(0o755)
    exporter = f"--python-path={home}/tools/profiler/npuprof/exporter"
    passed = msprof(*words, env={"PATH": path}, status=7).stdout.splitlines()
    assert passed == [*words[:3], exporter, *words[3:]]
    assert msprof("op", "./add", env={"PATH": path}, status=7).stdout == "op\n./add\n"


def test_it_is_installed_only_in_a_folder_of_its_own(home, tmp_path):
    (tmp_path / "mine.txt").touch()
    assert "not a new or empty folder" in run(*INSTALL, tmp_path, status=1).stderr
    assert "cut this path" in run(*INSTALL, tmp_path / "my-tools", status=1).stderr
    found = run("sh", "-c", run(*INSTALL, home).stdout + "command -v msprof").stdout
    assert found == f"{home}/tools/profiler/bin/msprof\n"
