"""The Python package, as the build leaves it beside the binary."""

import importlib
import json
import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import types
import warnings
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest
from helpers.capture_builder import MS, US, WALL_START_NS, Capture
from helpers.harness import Export, binary, export, nanoseconds, snapshot, writable_copy
from helpers.keys import JOBS, keys_of
from helpers.needs import python_with_data_frames
from helpers.sample_builder import Sampled
from helpers.simulated_scenarios import simulate

PACKAGES = binary().parents[1] / "python"


@pytest.fixture(scope="module")
def npuprof():
    sys.path.insert(0, str(PACKAGES))
    return importlib.import_module("npuprof")


@pytest.fixture
def folder(tmp_path):
    return simulate(tmp_path / "job", "--framework pt --ranks 1 --layers 1")["ranks"][0][
        "capture"
    ].parent


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def children():
    tasks = Path("/proc/self/task").iterdir()
    return {int(pid) for task in tasks for pid in (task / "children").read_text().split()}


def count_descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


def results(folder):
    return Export(folder / "ASCEND_PROFILER_OUTPUT")


@pytest.mark.parametrize("name", ["op_summary", "task_time"])
def test_tables_have_the_vendors_values(name, npuprof, shared):
    table = npuprof.open(shared.capture("910b-matmul"))[name]
    rows = Export(shared.expected("910b-matmul")).rows(name)
    assert table.columns == tuple(rows[0]) and len(table) == len(rows)
    for column in set(table.columns) - {"Task Wait Time(us)"}:
        for value, row in zip(table.column(column), rows, strict=True):
            text = row[column]
            if text == "N/A":
                assert value is None
            elif text.endswith("\t"):
                assert abs(value - nanoseconds(text)) <= 1
            elif isinstance(value, str):
                assert value == text
            else:
                assert abs(Decimal(value) - Decimal(text)) <= Decimal("0.0011"), column


def test_every_table_of_a_framework_folder_opens(npuprof, folder, out):
    before = snapshot(folder)
    recording = npuprof.open(folder.parent)
    sizes = {name: len(recording[name]) for name in recording.tables}
    assert snapshot(folder) == before and recording.kernels.name == "kernel_details"
    ours = export(folder, out)
    written = {name[:-4]: len(ours.rows(name[:-4])) for name in ours.files() if ".csv" in name}
    assert written.items() <= sizes.items() and sizes["TASK"] > sizes["kernel_details"] > 0
    assert len(npuprof.open(folder, steps=2).kernels) * 3 == sizes["kernel_details"]
    with pytest.raises(KeyError, match="kernel_details"):
        recording["kernel"]


@pytest.mark.parametrize("job", JOBS)
def test_every_key_names_a_table_with_rows(job, npuprof, tmp_path):
    capture = simulate(tmp_path / "job", f"{job} --layers 1 --steps 2")["ranks"][0]["capture"]
    recording = npuprof.open(capture)
    assert len(set(recording.tables)) == len(recording.tables)
    assert [key for key in keys_of(job) if len(recording[key]) == 0] == []


def test_the_whole_timeline_is_a_table(npuprof, tmp_path):
    sampled = Sampled()
    sampled.qos(32 * MS, 5000)
    table = npuprof.open(sampled.write(tmp_path / "PROF_1"))["msprof"]
    rows = list(zip(*map(table.column, table.columns), strict=True))
    start = WALL_START_NS + MS + 30 * US
    assert ("Ascend Hardware", "NPU 0", "Stream 2", "kernel_0", start, 20, None) in rows
    assert ("QoS", WALL_START_NS + 32 * MS, None, 5000) in [(r[0], *r[4:]) for r in rows]


FRAMES = """
import gc, sys, duckdb, npuprof, pyarrow
table = npuprof.open(sys.argv[1]).kernels
arrow, pandas, polars = table.to_arrow(), table.to_pandas(), table.to_polars()
arrow.validate(full=True)
name = "Task Duration(us)"
address = arrow[name].chunk(0).buffers()[1].address
assert pandas[name].to_numpy().ctypes.data == address == polars[name].to_numpy().ctypes.data
assert arrow["Op Name"].to_pylist() == table.column("Op Name") == polars["Op Name"].to_list()
assert pandas["Task Start Time(us)"].astype("int64").tolist() == table.column("Task Start Time(us)")
assert arrow["Context ID"].null_count == len(table)
print(duckdb.from_arrow(table).sum(f'"{name}"').fetchone()[0])
table.to_parquet(sys.argv[2])
stored = duckdb.read_parquet(sys.argv[2]).select(f'"{name}"').fetchall()
assert [row[0] for row in stored] == table.column(name)
column = arrow[name]
del table, arrow, pandas, polars
gc.collect()
print(sum(column.to_pylist()))
"""


def test_data_frames_share_the_columns(shared, tmp_path):
    python = python_with_data_frames()
    command = [python, "-c", FRAMES, shared.capture("910b-matmul"), tmp_path / "kernels.parquet"]
    printed = subprocess.check_output(command, env={"PYTHONPATH": str(PACKAGES)})
    vendors = Export(shared.expected("910b-matmul")).column("op_summary", "Task Duration(us)")
    assert list(map(float, printed.split())) == [pytest.approx(sum(map(float, vendors)))] * 2


@pytest.mark.parametrize("execution", ["eager", "replay"])
def test_a_range_has_the_time_of_its_kernels(execution, npuprof, tmp_path):
    flags = f"--ranks 1 --layers 1 --execution {execution}"
    truth = simulate(tmp_path / "job", flags)["ranks"][0]
    ranges = npuprof.open(truth["capture"]).ranges()
    steps = [each for each in ranges if each.name.startswith("step")]
    assert [each.name for each in steps] == ["step 1", "step 2", "step 3"]
    totals = truth["kernels"].values()
    assert sum(each.kernels for each in steps) == sum(total["count"] for total in totals)
    assert round(sum(each.device_us for each in steps) * 1000) == sum(t["ns"] for t in totals)
    assert {each.kernels for each in ranges if each.name == "dataloader"} == {0}


def test_a_range_without_a_stream_has_what_was_launched_in_it(npuprof, tmp_path):
    capture = simulate(tmp_path / "job", "--ranks 1 --layers 1")["ranks"][0]["capture"]
    on_streams = npuprof.open(capture).ranges()
    for path in capture.glob("device_0/data/ts_track*"):
        path.unlink()
    with warnings.catch_warnings(action="ignore"):
        assert npuprof.open(capture).ranges() == on_streams


def test_thirty_timed_kernels_come_back_without_a_file(npuprof, tmp_path):
    builder = Capture()
    for number in range(30):
        builder.kernel("tuned", duration=(10 + number) * US)
    before = snapshot(builder.write(tmp_path / "PROF_1"))
    assert npuprof.open(tmp_path).kernels.column("Task Duration(us)") == list(range(10, 40))
    assert snapshot(tmp_path / "PROF_1") == before


def test_open_names_what_is_wrong(npuprof, shared, tmp_path):
    with pytest.raises(npuprof.Error, match="holds 8 captures"):
        npuprof.open(shared.root / "captures")
    with pytest.raises(npuprof.Error, match="No such file"):
        npuprof.open(tmp_path / os.fsdecode(b"\xff"))
    capture = writable_copy(shared.capture("910b-level1"), tmp_path / "PROF_cut")
    path = capture / "device_0/data/stars_soc.data.0.slice_0"
    path.write_bytes(path.read_bytes()[:-13])
    with pytest.warns(npuprof.DamageWarning, match="stars_soc"):
        assert len(npuprof.open(capture).kernels) >= 509
    with pytest.warns(npuprof.DamageWarning, match="stars_soc"):
        assert npuprof.analyse(capture).lost_data


def test_other_threads_run_while_a_capture_is_read(npuprof, long_capture):
    order, may_run = [], threading.Lock()
    may_run.acquire()
    other = threading.Thread(target=lambda: may_run.acquire() and order.append("other"))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now only a release of the GIL lets it run.
    try:
        may_run.release()
        for _ in range(100):
            if not order:
                npuprof.open(long_capture)
        order.append("read")
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert order == ["other", "read"]


def test_a_forked_daemon_can_read_and_analyse(npuprof, folder):
    kernels = len(npuprof.open(folder).kernels)

    def work():
        npuprof.analyse(folder)
        assert len(npuprof.open(folder).kernels) == kernels

    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(100)
    assert child.exitcode == 0 and len(results(folder).rows("kernel_details")) == kernels


def test_a_forked_child_gets_tables_after_its_parent_has_let_go(npuprof, folder):
    recording, forking = npuprof.open(folder), multiprocessing.get_context("fork")
    names, may_go = npuprof.open(folder).kernels.column("Name"), forking.Event()

    def work(inherited):
        assert may_go.wait(60) and inherited.kernels.column("Name") == names

    child = forking.Process(target=work, args=(recording,))
    child.start()
    del recording
    shutil.rmtree(folder)
    may_go.set()
    child.join(100)
    assert child.exitcode == 0


def test_threads_share_a_recording_whatever_the_timeout_of_sockets(npuprof, folder):
    alone = npuprof.open(folder)
    socket.setdefaulttimeout(0)
    try:
        recording = npuprof.open(folder)
        with ThreadPoolExecutor(8) as pool:
            tables = list(pool.map(recording.__getitem__, recording.tables))
    finally:
        socket.setdefaulttimeout(None)
    for table in tables:
        assert table.column(table.columns[0]) == alone[table.name].column(table.columns[0])


def test_closed_recordings_leave_no_process_or_descriptor(npuprof, folder):
    before, descriptors = children(), count_descriptors()
    tables = [npuprof.open(folder).kernels for _ in range(20)]
    wait_until(lambda: npuprof.find(folder) and len(children() - before) <= 1)
    assert count_descriptors() <= descriptors and all(map(len, tables))


def test_a_killed_table_server_is_named_and_costs_no_table_that_was_made(npuprof, folder):
    before = children()
    recording = npuprof.open(folder)
    names = recording.kernels.column("Name")
    (server,) = children() - before
    os.kill(server, signal.SIGKILL)
    with pytest.raises(npuprof.Error, match=f"{folder}: npuprof-tables .* ended"):
        recording["op_summary"]
    assert recording.kernels.column("Name") == names


def test_a_table_server_that_cannot_be_run_is_named(npuprof, folder, monkeypatch):
    monkeypatch.setattr("npuprof.table_server._SERVER", folder / "missing")
    with pytest.raises(npuprof.Error, match="missing: cannot be run: No such file"):
        npuprof.open(folder)


INTERRUPTED = """
import npuprof, os, signal, sys
recording = npuprof.open(sys.argv[1])
signal.signal(signal.SIGINT, signal.SIG_IGN)
os.killpg(0, signal.SIGINT)
print(len(recording.kernels))
"""


def test_ctrl_c_leaves_a_recording_open(shared):
    command = [sys.executable, "-c", INTERRUPTED, shared.capture("910b-matmul")]
    environment = {"PYTHONPATH": str(PACKAGES)}
    assert subprocess.check_output(command, env=environment, start_new_session=True) == b"700\n"


def test_analyse_takes_the_arguments_of_both_frameworks(npuprof, folder, out):
    assert {path.suffix for path in npuprof.analyse(folder, 1, "db").files} == {".db", ".done"}
    raw = snapshot(folder)
    files = npuprof.analyse(str(folder), 2, True, [3, 2], False, output=out).files
    assert set(Export(out).column("kernel_details", "Step Id")) == {"2", "3"}
    assert any(path.name.startswith("op_summary") for path in files) and snapshot(folder) == raw
    with pytest.raises(ValueError, match="export_type"):
        npuprof.analyse(folder, export_type=["html"])
    (out / "empty").mkdir()
    with pytest.raises(npuprof.Error, match="holds no capture"):
        npuprof.analyse(out / "empty")


def test_a_detached_analysis_outlives_its_caller(folder):
    start = "import npuprof, os, sys; print(npuprof.analyse_detached(sys.argv[1]).process.pid)"
    command = [sys.executable, "-c", f"{start}; sys.stdout.flush(); os.killpg(0, 9)", folder]
    caller = subprocess.run(
        command,
        env={"PYTHONPATH": str(PACKAGES)},
        capture_output=True,
        start_new_session=True,
        check=False,
    )
    status = Path(f"/proc/{int(caller.stdout)}/stat")
    for _ in range(10_000):
        if "kernel_details" in (folder / "npuprof.log").read_text() or not status.exists():
            break
        threading.Event().wait(0.01)
    assert caller.returncode == -9 and results(folder).rows("kernel_details")


def test_a_rank_that_analyses_does_not_keep_its_peer_at_a_barrier(npuprof, folder, tmp_path):
    gate, slow = tmp_path / "gate", tmp_path / "slow"
    slow.write_text(f'#!/bin/sh\nread go < "{gate}"\nexec "{binary()}" "$@"\n')
    slow.chmod(0o755)
    os.mkfifo(gate)
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(2, timeout=100)

    def stop_and_meet():
        npuprof.analysis.PROGRAM = slow
        profiler = types.SimpleNamespace(prof_if=types.SimpleNamespace(prof_path=folder))
        npuprof.tensorboard_trace_handler(async_mode=True)(profiler)
        barrier.wait()
        os.wait()

    rank = forking.Process(target=stop_and_meet, daemon=True)
    rank.start()
    barrier.wait()
    assert not results(folder).files()
    gate.write_text("go\n")
    rank.join(100)
    assert rank.exitcode == 0 and results(folder).rows("kernel_details")


@pytest.mark.parametrize("framework", ["torch_npu", "mindspore"])
def test_the_handler_analyses_what_a_framework_recorded(
    framework, npuprof, folder, monkeypatch, caplog
):
    told = []
    context = types.SimpleNamespace(ascend_ms_dir=str(folder), prof_path=str(folder))
    modules = {
        framework: {},
        f"{framework}.profiler": {"tensorboard_trace_handler": lambda **named: told.append(named)},
        f"{framework}.profiler.common.profiler_context": {"ProfilerContext": lambda: context},
    }
    for name, members in modules.items():
        monkeypatch.setitem(sys.modules, name, types.SimpleNamespace(**members))
    arguments = [types.SimpleNamespace(prof_if=context)] if framework == "torch_npu" else []
    npuprof.tensorboard_trace_handler(folder.parent, analyse_flag=False)(*arguments)
    assert told == [{"dir_name": str(folder.parent), "worker_name": None}]
    assert not results(folder).files()
    handler = npuprof.tensorboard_trace_handler(folder.parent)
    handler(*arguments)
    assert results(folder).rows("kernel_details")
    folder.rename(folder.with_name("gone"))
    handler(*arguments)
    assert "No such file" in caplog.text


def test_an_archive_is_opened_and_its_files_go_with_the_recording(npuprof, folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "run", "gztar", folder.parent, folder.name)
    recording = npuprof.open(archive)
    assert recording.kernels.column("Name") == npuprof.open(folder).kernels.column("Name") != []
    unpacked = recording.path
    del recording
    wait_until(lambda: not unpacked.exists())


def test_device_times_without_a_link_are_null(npuprof, folder):
    (folder / "FRAMEWORK/torch.op_mark").unlink()
    with pytest.warns(npuprof.DamageWarning, match="device times of operators are N/A"):
        operators = npuprof.open(folder)["operator_details"]
    assert set(operators.column("Device Total Duration(us)")) == {None}


@pytest.mark.parametrize("form", ["folder", "*.db", "op_summary*"])
def test_the_vendors_export_opens_as_its_raw_data_does(form, npuprof, shared):
    expected = shared.expected("910b-level1")
    path = expected if form == "folder" else next(expected.glob(form))
    raw, exported = npuprof.open(shared.capture("910b-level1")), npuprof.open(path)
    assert npuprof.find(path) == [path] and not exported.findings
    for column in ("Op Name", "Task Start Time(us)", "Block Num", "aiv_total_cycles"):
        assert exported.kernels.column(column) == raw.kernels.column(column)
    assert exported["kernels"].column("start_ns") == raw["kernels"].column("start_ns")
    assert ("TASK" in exported) == (form != "op_summary*")
    if "TASK" in exported:
        assert exported["TASK"].column("startNs") == raw["TASK"].column("startNs")


def test_inferred_steps_open_from_raw_data_and_from_an_export(npuprof, shared):
    paths = (shared.capture("910b-qwen").parent, shared.expected("910b-qwen"))
    raw, exported = (npuprof.open(path, steps=2).kernels for path in paths)
    assert raw.column("Name") == exported.column("Op Name") and len(raw.column("Name")) == 1319


def test_ranges_have_no_device_time_if_the_runtime_reported_elsewhere(npuprof, folder):
    assert sum(each.kernels for each in npuprof.open(folder).ranges()) > 0
    (info,) = folder.glob("profiler_info*.json")
    info.write_text(
        json.dumps(json.loads(info.read_text()) | {"npuprof": {"missed_runtime": True}})
    )
    with pytest.warns(npuprof.DamageWarning, match="did not report"):
        ranges = npuprof.open(folder).ranges()
    assert {(each.kernels, each.device_us) for each in ranges} == {(None, None)}
