"""`npuprof record`, and the collector as it is installed."""

import functools
import json
import os
import re
import signal
import subprocess
import sys

import pytest
from helpers.collector_harness import (
    API_RECORD,
    BUILD,
    CHANNELS,
    JOB,
    captures,
    environment,
    marks,
    messages,
    only_capture,
    replay_variables,
    run,
)
from helpers.harness import PROJECT, Export, binary, export, npuprof

PYTHON_PATH = BUILD / "python"
RECORD = ("record", "--collector=npuprof")  # Also on a machine with CANN.


def record(folder, *arguments, status=0, **variables):
    variables = environment(PYTHONPATH=PYTHON_PATH, **variables)
    return npuprof(*RECORD, "-o", folder, *arguments, status=status, env=variables)


def summaries(capture):
    return Export(capture / "mindstudio_profiler_output")


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    command = (
        sys.executable,
        PROJECT / "tests/e2e/helpers/training_loop.py",
        folder / "stacks.log",
    )
    record(folder, "--host-sys=cpu,mem,disk,network,osrt", "--", *command, RANK=3)
    (recorded,) = folder.glob("*_ascend_pt")
    return recorded


def test_a_training_loop_gives_its_steps_and_operators(training):
    results = Export(training / "ASCEND_PROFILER_OUTPUT")
    rows = results.rows("operator_details")
    steps = [
        each["name"] for each in results.events("trace_view.json") if each.get("cat") == "cpu_op"
    ]
    assert [name for name in steps if "ProfilerStep" in name] == [
        f"ProfilerStep#{n}" for n in (2, 3, 4)
    ]
    products = [row for row in rows if row["Name"] == "aten::addmm"]
    shapes = [re.sub(r"\s", "", row["Input Shapes"]) for row in products]
    assert shapes == ["64;16,32;32,64;;", "10;16,64;64,10;;"] * 3
    assert all(
        re.match(r"\S*linear.py.*training_loop.py\(\d+\): train", row["Call Stack"], re.S)
        for row in products
    )
    events = results.events("trace_view.json")
    product = next(each for each in events if each["name"] == "aten::addmm")["args"]
    assert (product["flops"], product["Module Hierarchy"]) == (
        str(2 * 16 * 32 * 64),
        "Sequential.Linear",
    )
    assert any(each["name"] == "GC" for each in events)
    blocks = [row for row in results.rows("operator_memory") if row["Name"] == "aten::addmm"]
    assert [(float(row["Size(KB)"]), row["Device Type"]) for row in blocks[:2]] == [
        (4, "CPU"),
        (0.625, "CPU"),
    ]
    assert (training / "profiler_info_3.json").exists()
    metadata = json.loads((training / "profiler_metadata.json").read_text())
    assert re.fullmatch("[0-9A-F]{32}", metadata.pop("trace_id"))
    assert metadata == {"distributed_args": {"world_size": 1}}
    assert "linear.py" in (training.parent / "stacks.log").read_text()


def test_its_marks_and_host_metrics_share_the_operators_clock(training):
    capture = only_capture(training)
    assert messages(Export(capture)) == [
        text for step in (2, 3, 4) for text in (f"ProfilerStep#{step}", f"batch {step}", "forward")
    ]
    for table in ("host_cpu_usage", "host_mem_usage", "host_disk_usage", "os_runtime_statistic"):
        assert summaries(capture).rows(table)
    ranges = Export(capture).query(
        "SELECT startNs, endNs FROM MSTX_EVENTS JOIN STRING_IDS ON id = message "
        "WHERE value = 'forward'"
    )
    events = Export(training / "ASCEND_PROFILER_OUTPUT").events("trace_view.json")
    times = [int(float(each["ts"]) * 1000) for each in events if each["name"] == "aten::relu"]
    assert len(times) == 3 and all(
        start < ns < end for ns, (start, end) in zip(times, ranges, strict=True)
    )


BUSY_JOB = """
import os, sys, threading, time
block = bytearray(b"x") * (200 << 20)
while time.process_time() < 0.4: pass
with open(sys.argv[1], "wb") as file:
    file.write(block[: 8 << 20])
    os.fsync(file.fileno())
sleeper = threading.Thread(target=time.sleep, args=(0.2,))
sleeper.start()
sleeper.join()
"""


def test_host_metrics_have_the_jobs_values(tmp_path):
    flags = ("--host-sys=cpu,mem,disk,osrt", "--host-sys-usage=cpu,mem")
    record(tmp_path, *flags, "--", sys.executable, "-c", BUSY_JOB, tmp_path / "file")
    capture = only_capture(tmp_path)
    results = summaries(capture)
    (memory,) = results.rows("host_mem_usage")
    assert 200 << 10 < float(memory["Peak Used Memory(KB)"]) < 300 << 10
    longest = {}
    for row in results.rows("os_runtime_statistic"):
        longest[row["Name"]] = max(longest.get(row["Name"], 0), float(row["Max(us)"]))
    # Python sleeps until a deadline that it sets beforehand, so the call may be shorter.
    assert "fsync" in longest and longest["clock_nanosleep"] > 100_000
    assert longest["sem_wait"] > 100_000
    cpu = Export(capture).query("SELECT max(usage) FROM CPU_USAGE")
    assert cpu[0][0] > 20
    assert {"cpu_usage.csv", "sys_mem.csv"} <= {
        name.removeprefix("host_") for name in results.files()
    }


@pytest.mark.parametrize(
    ("command", "status"),
    [(["sh", "-c", "exit 42"], 42), (["sh", "-c", "kill -9 $$"], 137), (["no-such-program"], 127)],
)
def test_the_exit_status_is_passed_on(command, status, tmp_path):
    record(tmp_path, "--", *command, status=status)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_is_passed_on_and_the_capture_exported(number, tmp_path):
    command = [binary(), *RECORD, "-o", tmp_path, "--", JOB, "ticker", "60000"]
    # A shell starts a background job with SIGINT ignored.
    heed = functools.partial(signal.signal, number, signal.SIG_DFL)
    with subprocess.Popen(
        command, env=environment(), stdout=subprocess.PIPE, preexec_fn=heed
    ) as launcher:
        for _ in range(200):
            launcher.stdout.readline()
        launcher.send_signal(number)
        launcher.communicate()
    assert launcher.returncode == 128 + number
    assert messages(Export(only_capture(tmp_path)))[0] == "0"


@pytest.mark.parametrize(
    "command",
    [(JOB, "boot"), (JOB, "boot", "fork"), ("sh", "-c", f"{JOB} boot; true")],
    ids=["itself", "forked", "child"],
)
def test_a_runtime_that_registers_while_it_boots_is_recorded(command, shared, tmp_path):
    idle = {f"channel/{id}": "/dev/null" for id in CHANNELS.values()}
    driver = replay_variables(shared.capture("910b-level1"), tmp_path / "facts", idle)
    result = record(tmp_path, "--", *command, status=3, **driver)
    assert re.findall(r"^runtime (\w+(?: 0)?)", result.stdout, re.M) == [
        "init",
        "start 0",
        "stop 0",
    ]
    (calls,) = tmp_path.glob("*/host/data/aging.api_event.data.slice_0")
    assert calls.stat().st_size == API_RECORD.size
    assert "has a device but no kernel: the job launched nothing" in result.stderr


def test_a_runtime_boots_even_if_its_process_cannot_be_recorded(tmp_path):
    script = f"mv $0 $0.aside; touch $0; {JOB} boot && echo booted; rm $0; mv $0.aside $0"
    result = record(tmp_path / "run", "--no-export", "--", "sh", "-c", script, tmp_path / "run")
    assert result.stdout == "booted\n" and "cannot be written" in result.stderr


def test_the_collector_comes_before_a_library_that_the_program_is_linked_with(tmp_path):
    assert subprocess.run([BUILD / "bin/linked_job"], check=False).returncode == 1
    record(tmp_path, "--", BUILD / "bin/linked_job")


CHOOSE_SECOND_DEVICE = """
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
library.aclprofCreateConfig.restype = ctypes.c_void_p
def configure(device):
    devices = (ctypes.c_uint32 * 1)(device)
    return library.aclprofCreateConfig(devices, 1, 255, None, ctypes.c_uint64(0x800))
assert configure(2) is None
assert library.aclprofInit(b".", 1) == library.aclprofStart(ctypes.c_void_p(configure(1))) == 0
"""


def test_visible_devices_are_mapped_before_a_runtime_is_loaded(shared, tmp_path):
    driver = replay_variables(shared.capture("910b-level1"), tmp_path / "facts", {"device": 6})
    command = (sys.executable, "-c", CHOOSE_SECOND_DEVICE, BUILD / "lib/libnpuprof_collector.so")
    run(*command, cwd=tmp_path, ASCEND_RT_VISIBLE_DEVICES="4,6", **driver)
    assert [path.name for path in only_capture(tmp_path).glob("device_*")] == ["device_6"]


def test_delay_and_duration(tmp_path):
    printed = record(tmp_path, "--delay=0.5", "--duration=0.3", "--", JOB, "ticker", 1500).stdout
    times = {number: int(ns) for number, ns in re.findall(r"^(\d+) (\d+)$", printed, re.M)}
    found = messages(Export(only_capture(tmp_path)))
    assert times[found[0]] - times["0"] > 0.3e9 and times[found[-1]] - times["0"] < 1.2e9


def test_wrappers_leave_nothing_and_children_that_mark_are_recorded(tmp_path):
    script = f"sleep 0.1; {JOB} injected; exec sh -c 'true; exit 0'"
    result = record(tmp_path, "--", "env", "sh", "-c", script)
    assert "warning" not in result.stderr
    child, shell = captures(tmp_path)
    assert [mark[:2] for mark in marks(Export(child))] == [
        ("injected mark", "own"),
        ("injected range", "default"),
    ]
    assert (shell / "host/end_info").exists()


def test_a_signal_to_the_launcher_dumps_the_flight_recorder(tmp_path):
    command = [binary(), *RECORD, "-o", tmp_path, "--flight=0.1", "--", JOB, "ticker", "1500"]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE) as launcher:
        for _ in range(300):
            launcher.stdout.readline()
        launcher.send_signal(signal.SIGUSR2)
        launcher.communicate()
    assert launcher.returncode == 0
    found = list(map(int, messages(Export(only_capture(tmp_path)))))
    assert found[0] > 100 and found[-1] >= 299


@pytest.mark.parametrize(
    ("flag", "error"),
    [
        ("--host-sys=gpu", "host_sys: .* any of cpu, mem, disk, network, osrt"),
        ("--dvpp-freq=5", "--dvpp-freq: is allowed only with --dvpp-profiling=on"),
        ("--duration=-1", "duration: .* from 0.001"),
        ("--sys-profiling=on", "--sys-profiling: is allowed only where CANN's msprof collects"),
    ],
)
def test_wrong_flags_start_nothing(flag, error, tmp_path):
    result = record(tmp_path / "run", flag, "--", "touch", tmp_path / "ran", status=2)
    assert re.search(error, result.stderr) and not list(tmp_path.iterdir())


def test_the_library_exports_what_its_headers_declare_and_needs_no_other():
    library = BUILD / "lib/libnpuprof_collector.so"
    symbols = run("nm", "-D", "--defined-only", "--demangle", library).stdout
    exported = set(re.findall(r"^\w+ \w (?:ge::)?([^(\n]+)", symbols, re.M))
    headers = "".join(path.read_text() for path in (PROJECT / "include/npuprof").glob("*.h"))
    declared = set(
        re.findall(r"^(?!typedef|static|struct \w+;)\w[\w* ]* (\w+)(?:\(|;)", headers, re.M)
    )
    assert exported == declared | {"InitInjectionMstx"}
    needed = re.findall(r"NEEDED\s+([a-z+]+)", run("objdump", "-p", library).stdout)
    assert set(needed) <= {"libm", "libgcc", "libc", "ld"}


USER_PROGRAM = """
#include <npuprof/collector.h>
#include <npuprof/mstx.h>
int main(int count, char** words) {
  npuprofStart(words[count - 1]);
  mstxMarkA("installed", NULL);
}
"""
USER_PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(npuprof 0.1 REQUIRED)
add_executable(by_cmake user.c)
target_link_libraries(by_cmake npuprof::collector)
"""


def test_programs_build_with_the_cmake_package_and_with_pkg_config(tmp_path):
    prefix = tmp_path / "prefix"
    run("cmake", "--install", BUILD, "--component", "collector", "--prefix", prefix)
    (tmp_path / "user.c").write_text(USER_PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(USER_PROJECT)
    run("cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", ".", cwd=tmp_path)
    run("ninja", cwd=tmp_path)
    query = ("pkg-config", "--cflags", "--libs", "npuprof-collector")
    flags = run(*query, PKG_CONFIG_PATH=prefix / "lib/pkgconfig").stdout.split()
    run(
        os.environ.get("CC", "cc"),
        "-std=c99",
        "-Wall",
        "-Werror",
        "user.c",
        "-o",
        "by_flags",
        *flags,
        cwd=tmp_path,
    )
    for program in ("by_cmake", "by_flags"):
        folder = tmp_path / f"{program}-run"
        options = json.dumps({"output": str(folder), "msproftx": "on"})
        run(tmp_path / program, options, LD_LIBRARY_PATH=prefix / "lib")
        assert messages(export(folder, folder / "out")) == ["installed"]
