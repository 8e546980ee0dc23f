"""Small inputs like those on which users have reported the vendor's tools to fail."""

import json
import shutil
import subprocess

import pytest
from helpers.capture_builder import CUBE, US, WALL_START_NS, Capture, Tensor
from helpers.capture_edits import only_slice, records, rewrite
from helpers.harness import Export, binary, export, nanoseconds, npuprof, snapshot, writable_copy
from helpers.mindspore_edits import RANGES
from helpers.perfetto_reader import Trace
from helpers.scenarios import CAPTURE_NAME
from helpers.simulated_scenarios import simulate
from helpers.torch_scenarios import OPERATORS

FIRST_STREAM_OF_GRAPH = 102


def captures_of(tmp_path, flags):
    return [rank["capture"] for rank in simulate(tmp_path / "job", f"--layers 1 {flags}")["ranks"]]


def remove_all(folder, pattern):
    paths = list(folder.rglob(pattern))
    assert paths
    for path in paths:
        path.unlink()


@pytest.fixture(scope="module")
def sound_torch(tmp_path_factory):
    parent = tmp_path_factory.mktemp("torch")
    folder = captures_of(parent, "--framework pt")[0].parent
    return folder, export(folder, parent / "out")


@pytest.fixture
def torch(sound_torch, tmp_path):
    """A folder of torch_npu that the test may change, and its export before that."""
    return writable_copy(sound_torch[0], tmp_path / sound_torch[0].name), sound_torch[1]


def test_three_steps_out_of_a_thousand(tmp_path, out):
    truth = simulate(tmp_path / "job", "--job serve --ranks 1 --layers 1 --steps 1000")["ranks"][0]
    ours = export(truth["capture"], out, "--steps", "500-502")
    starts = list(map(nanoseconds, ours.column("op_summary", "Task Start Time(us)")))
    assert len(starts) * 1000 == 3 * sum(total["count"] for total in truth["kernels"].values())
    assert truth["steps"][499][0] <= min(starts) and max(starts) < truth["steps"][501][1]


def test_ranks_that_never_marked_a_step(tmp_path, out):
    captures = captures_of(tmp_path, "--ranks 4")
    for capture in captures[2:]:
        remove_all(capture, "ts_track*")
        (options,) = capture.glob("device_*/sample.json")
        options.write_text(json.dumps(json.loads(options.read_text()) | {"ts_keypoint": "off"}))
    export(tmp_path / "job", out)
    assert len({len(Export(folder).rows("op_summary")) for folder in out.iterdir()}) == 1
    ranks = json.loads(npuprof("report", tmp_path / "job", "--json").stdout)["ranks"]
    assert [len(rank["steps"]) for rank in ranks] == [3] * 4
    chosen = export(tmp_path / "job", tmp_path / "chosen", "--steps", 2)
    (whole,) = {len(Export(folder).rows("op_summary")) for folder in out.iterdir()}
    parts = [len(Export(folder).rows("op_summary")) for folder in chosen.folder.iterdir()]
    assert parts == [whole // 3] * 4
    assert all(f"{capture.name}: has no step marks" in chosen.stderr for capture in captures[2:])


def test_kernels_a_tenth_of_a_microsecond_apart_keep_their_places_and_arrows(tmp_path, out):
    builder = Capture()
    starts = [builder.kernel(f"k{n}", duration=19_900, step=20 * US)[1] for n in range(50)]
    ours = export(builder.write(tmp_path / CAPTURE_NAME), out, "--format", "json,perfetto")
    trace = Trace(ours.files()["msprof.pftrace"].read_bytes())
    kernels = [kernel for _, kernel in trace.flows]
    assert [(each.start - WALL_START_NS, each.end - each.start) for each in kernels] == [
        (start, 19_900) for start in starts
    ]
    assert len({id(each.track) for each in kernels}) == 1
    # Viewers of the JSON hold ids in doubles.
    assert len({float(event["id"]) for event in ours.events() if event["ph"] == "f"}) == 50


def test_a_framework_without_links_to_tasks_keeps_its_memory_and_kernels(torch, out):
    folder, sound = torch
    remove_all(folder, "*task_track*")
    ours = export(folder, out, status=3)
    ours.assert_well_formed()
    assert "task_track*: is missing or empty" in ours.stderr
    assert ours.rows("operator_memory") == sound.rows("operator_memory")
    assert ours.rows("memory_record") == sound.rows("memory_record")
    assert ours.rows("kernel_details")


@pytest.mark.parametrize("emptied", ["PROF_*", "PROF_*/*", "PROF_*/*/data", "PROF_*/device*/data"])
def test_a_framework_with_an_empty_capture_says_so(emptied, torch, out):
    folder, sound = torch
    for path in list(folder.glob(emptied)):
        shutil.rmtree(path)
        path.mkdir()
    ours = export(folder, out, status=3)
    ours.assert_well_formed()
    assert "PROF_" in ours.stderr and "kernel_details.csv" not in ours.files()
    assert ours.column("operator_details", "Name") == sound.column("operator_details", "Name")


@pytest.mark.parametrize("is_removed", [True, False], ids=["removed", "never flushed"])
def test_kernel_details_need_no_operators(is_removed, torch, out):
    folder, sound = torch
    path = folder / "FRAMEWORK" / OPERATORS
    path.unlink() if is_removed else path.write_bytes(b"")
    ours = export(folder, out, status=3)
    assert f"{OPERATORS}: is " in ours.stderr
    assert ours.column("kernel_details", "Name") == sound.column("kernel_details", "Name")


def test_kernel_details_need_no_ranges_of_mindspore(tmp_path, out):
    folder = captures_of(tmp_path, "--framework ms")[0].parent
    (folder / RANGES).write_bytes(b"")
    ours = export(folder, out, status=3)
    assert f"{RANGES}: is empty" in ours.stderr and ours.rows("kernel_details")


@pytest.mark.parametrize("field", ["platform_version", "drvVersion", "version", "record type"])
def test_a_rank_of_an_unknown_version_costs_no_kernel(field, tmp_path, out):
    usual, odd = captures_of(tmp_path, "--ranks 2")
    if field == "record type":
        log = only_slice(odd, "stars_soc")
        rewrite(log, [log.read_bytes(), b"\x3f" + log.read_bytes()[1:64]])
    for path in odd.glob("*/info.json*"):
        if path.suffix != ".done" and field != "record type":
            rewrite(path, [json.dumps(json.loads(path.read_text()) | {field: "99"}).encode()])
    ours = export(tmp_path / "job", out, status=3 if field == "platform_version" else 0)
    names = [Export(out / each.name).column("op_summary", "Op Name") for each in (usual, odd)]
    assert len(names[0]) == len(names[1]) > 0 and "N/A" not in names[1]
    assert usual.name not in ours.stderr
    assert (odd.name in ours.stderr) == (field in ("platform_version", "record type"))


def test_each_rank_may_export_the_whole_job_at_the_same_time(tmp_path, out):
    folders = [capture.parent for capture in captures_of(tmp_path, "--framework pt --ranks 4")]
    export(tmp_path / "job", out)
    command = [binary(), "export", tmp_path / "job"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    processes = [subprocess.Popen(command, **quiet) for _ in folders]
    assert [(each.communicate()[1], each.returncode) for each in processes] == [(b"", 0)] * 4
    for folder in folders:
        results = Export(folder / "ASCEND_PROFILER_OUTPUT")
        assert results.contents() == Export(out / folder.name).contents()


def test_a_worker_that_crashed_as_it_stopped(torch, out):
    folder, sound = torch
    for pattern in ("end_info*", "profiler_info*", "*.done"):
        remove_all(folder, pattern)
    for path in [*folder.glob("PROF_*/*/data/*"), *folder.glob("FRAMEWORK/*")]:
        path.write_bytes(path.read_bytes()[:-7])
    ours = export(folder, out, status=3)
    ours.assert_well_formed()
    assert all(
        fact in ours.stderr for fact in ("end_info", "profiler_info", "stars_soc", OPERATORS)
    )
    for table in ("kernel_details", "operator_details"):
        assert 0 <= len(sound.rows(table)) - len(ours.rows(table)) <= 1


def test_a_kernel_that_reports_no_tensors_borrows_none(tmp_path, out):
    builder = Capture()
    builder.kernel("before", CUBE, tensors=[Tensor((2, 3))])
    builder.kernel("custom", CUBE)
    builder.kernel("after", CUBE, tensors=[Tensor((4, 5))])
    ours = export(builder.write(tmp_path / CAPTURE_NAME), out)
    assert ours.column("op_summary", "Input Shapes") == ['"2,3"', "N/A", '"4,5"']


def test_calls_that_launch_no_kernel_one_and_three(tmp_path):
    builder = Capture()
    for name, count in (("none", 0), ("one", 1), ("three", 3)):
        begin = builder.now - US
        for number in range(count):
            builder.kernel(f"{name}_{number}", duration=(number + 1) * 10 * US)
        builder.mark_range(name, begin, builder.now)
        builder.now += 10 * US
    query = "SELECT * FROM range_time"
    rows = json.loads(
        npuprof("sql", builder.write(tmp_path / CAPTURE_NAME), query, "--format", "json").stdout
    )
    assert [(name, kernels, us) for name, *_, kernels, us in map(dict.values, rows)] == [
        ("none", 0, 0),
        ("one", 1, 10),
        ("three", 3, 60),
    ]


def test_leftovers_of_the_vendors_failed_parse_are_ignored_and_kept(capture, tmp_path):
    expected = export(capture, tmp_path / "expected").contents()
    for name in (
        "device_0/sqlite/ascend_task.db",
        "host/sqlite/ge_info.db-journal",
        "device_0/data/all_file.complete",
        "device_0/data/stars_soc.data.0.slice_0.complete",
        "mindstudio_profiler_log/collection_host.log",
    ):
        (capture / name).parent.mkdir(exist_ok=True)
        (capture / name).write_bytes(b"SQLite format 3\0cut")
    before = snapshot(capture)
    (capture / "mindstudio_profiler_output").mkdir()
    (capture / "mindstudio_profiler_output/op_summary_20240101000000.csv").write_text(
        "Device_id,Mo"
    )
    (capture / "msprof_20240101000000.db").write_bytes(b"SQLite format 3\0cut")
    assert npuprof("export", capture).stderr == ""
    results = Export(capture / "mindstudio_profiler_output").contents() | Export(capture).contents()
    assert results == expected
    assert before.items() <= snapshot(capture).items()


def test_replays_of_a_graph_that_was_captured_before_the_recording(tmp_path, out):
    (capture,) = captures_of(tmp_path, "--job serve --execution replay --ranks 1")
    whole = export(capture, tmp_path / "whole")
    path = only_slice(capture, "task_track")
    launches = records(path, 64)
    rewrite(path, [each for each in launches if each[26] < FIRST_STREAM_OF_GRAPH])
    remove_all(capture, "*capture_*")
    ours = export(capture, out)
    assert ours.column("task_time", "task_start(us)") == whole.column("task_time", "task_start(us)")
    on_cores = [
        sum(t != "AI_CPU" for t in e.column("op_summary", "Task Type")) for e in (whole, ours)
    ]
    lacking = on_cores[0] - on_cores[1]
    assert f"has {lacking} kernels without a launch" in ours.stderr
    assert "captured in a graph, before the recording" in ours.stderr
