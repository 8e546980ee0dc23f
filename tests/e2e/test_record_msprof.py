"""Where CANN's msprof is on PATH: `npuprof record`, the stand-in, and the crosscheck."""

import functools
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import mock_msprof
from helpers.collector_harness import (
    BUILD,
    JOB,
    captures,
    environment,
    only_capture,
    replay_variables,
)
from helpers.harness import PROJECT, binary, npuprof, run_tool, snapshot, writable_copy

NPU_JOB = shlex.join(mock_msprof.JOB)
REAL = "910b-level1"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The folders of the stand-in and of the mock, in the order in which users have them."""
    home = tmp_path_factory.mktemp("programs")
    install = (sys.executable, PROJECT / "python/npuprof/stand_in/install.py", home / "ours")
    subprocess.run([*install, "--npuprof", binary()], check=True, capture_output=True)
    return f"{home}/ours/tools/profiler/bin:{mock_msprof.install(home / 'cann')}"


@pytest.fixture
def cann(programs, shared):
    return functools.partial(
        environment,
        PATH=f"{programs}:{Path(sys.executable).parent}:{os.defpath}",
        PYTHONPATH=BUILD / "python",
        MOCK_CAPTURE=shared.capture(REAL),
        MOCK_EXPECTED=shared.expected(REAL),
    )


@pytest.fixture
def record(cann, tmp_path):
    def run_one(*arguments, status=0, given="", **variables):
        words = ("record", "-o", tmp_path / "run", *arguments)
        return npuprof(*words, status=status, env=cann(**variables), input=given)

    return run_one


def assert_exported_by_us(capture, shared):
    assert not (capture / "host/sqlite").exists()
    run_tool("compare", shared.expected(REAL), capture, "*.csv")


@pytest.mark.parametrize("variables", [{}, {"MOCK_ON_CHIP": 1}], ids=["host", "chip"])
def test_msprof_collects_and_we_export(variables, record, shared, tmp_path):
    result = record("--", "sh", "-c", f"{NPU_JOB}; {NPU_JOB}", **variables)
    assert result.stderr == "" and "[INFO]" not in result.stdout
    first, second = sorted((tmp_path / "run").iterdir())
    assert_exported_by_us(first, shared)
    assert_exported_by_us(second, shared)


SHOW = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ), input()]))"


def test_the_job_gets_only_msprofs_variable_and_its_own_arguments_and_input(record, cann):
    flags = ("--task-time=l0", "--aic-metrics", "Custom:0x8", "--sys-profiling=on")
    words = ["", "a b", "--output=x", "$HOME"]
    odd = {"odd.name": "two\nlines", "LC_ALL": "C.UTF-8"}
    printed = record(*flags, "--", sys.executable, "-c", SHOW, *words, given="typed", **odd)
    arguments, variables, typed = json.loads(printed.stdout)
    settings = json.loads(variables.pop("PROFILER_SAMPLECONFIG"))
    assert (arguments, variables, typed) == (words, cann(**odd), "typed")
    wanted = {"task-time": "l0", "aic-metrics": "Custom:0x8", "sys-profiling": "on"}
    assert settings.items() >= {**wanted, "msproftx": "on"}.items()
    assert "has no new capture: msprof records only a process that opens an NPU" in printed.stderr


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["sh", "-c", f"{NPU_JOB}; exit 1"], 1),
        (["sh", "-c", f"{NPU_JOB}; kill -9 $$"], 137),
        (["no-such-program"], 127),
    ],
)
def test_the_exit_status_is_the_jobs(command, status, record, tmp_path):
    record("--", *command, status=status)
    assert len(list(tmp_path.glob("run/PROF_*/msprof_*.db"))) == (status != 127)


@pytest.mark.parametrize(
    ("number", "send"),
    [(signal.SIGINT, os.kill), (signal.SIGUSR1, os.kill), (signal.SIGTERM, os.killpg)],
)
def test_a_signal_reaches_the_job_as_it_is(number, send, cann, shared, tmp_path):
    script = f"{NPU_JOB}; echo ready; exec sleep 60"
    with subprocess.Popen(
        [binary(), "record", "-o", tmp_path, "--", "sh", "-c", script],
        env=cann(),
        stdout=subprocess.PIPE,
        start_new_session=True,
        # A shell starts a background job with SIGINT ignored.
        preexec_fn=functools.partial(signal.signal, number, signal.SIG_DFL),
    ) as launcher:
        assert launcher.stdout.readline() == b"ready\n"
        send(launcher.pid, number)
        launcher.communicate()
    assert launcher.returncode == 128 + number
    (capture,) = tmp_path.iterdir()
    assert_exported_by_us(capture, shared)


@pytest.mark.parametrize(
    ("flags", "status", "error"),
    [
        (["--flight=5"], 2, "--flight: CANN's msprof, which collects here, has no such option"),
        (["--sys-devices=1"], 2, "add --collector npuprof"),
        (["--delay=0.5"], 1, "did not start: Argument --delay: invalid value: 0.5; --collector"),
        (["--optype=Add"], 1, "did not start: msprof: unrecognized option '--optype=Add'; --"),
        (["--collector=npuprof", "--sys-profiling=on"], 2, "only where CANN's msprof collects"),
    ],
)
def test_refused_flags_start_no_job(flags, status, error, record, tmp_path):
    assert error in record(*flags, "--", "touch", tmp_path / "ran", status=status).stderr
    assert not (tmp_path / "ran").exists()


def test_our_collector_can_be_chosen(record, tmp_path):
    record("--collector", "npuprof", "--flight=5", "--", "true")
    record("--collector", "npuprof", "--", "true")
    assert only_capture(tmp_path / "run").name.endswith("NPUPROF")


def test_the_stand_in_is_not_taken_for_msprof(programs, record, tmp_path):
    path = f"{programs.split(':')[0]}:{os.defpath}"
    assert "not on PATH" in record("--collector=msprof", "--", "true", status=2, PATH=path).stderr
    record("--", "true", PATH=path)
    assert only_capture(tmp_path / "run").name.endswith("NPUPROF")


@pytest.mark.parametrize(
    ("lacking", "flags", "reason"),
    [
        ("*/data/*", [], "the job launched nothing"),
        ("*/data/*", ["--no-export"], "the job launched nothing"),
        ("device_0/data/*", [], r"the runtime launched \d+ tasks, but the driver reported none"),
    ],
)
def test_a_device_without_a_kernel_says_why(lacking, flags, reason, record, shared, tmp_path):
    source = writable_copy(shared.capture(REAL), tmp_path / "source")
    for path in source.glob(lacking):
        path.unlink()
    result = record(*flags, "--", *mock_msprof.JOB, status=3, MOCK_CAPTURE=source)
    assert re.search(f"has a device but no kernel: {reason}", result.stderr)


def test_a_kernel_in_any_capture_will_do_and_none_is_needed_unasked(record, shared, tmp_path):
    idle = writable_copy(shared.capture(REAL), tmp_path / "idle")
    for path in idle.glob("*/data/*"):
        path.unlink()
    script = f"MOCK_CAPTURE={shlex.quote(str(idle))} {NPU_JOB}; {NPU_JOB}"
    assert record("--no-export", "--", "sh", "-c", script).stderr == ""
    flags = ("--no-export", "--task-time=off")
    assert record(*flags, "--", *mock_msprof.JOB, MOCK_CAPTURE=idle).stderr == ""


def test_a_job_through_the_stand_in_gets_our_exporter(cann, shared, tmp_path):
    def msprof(name, *flags, **variables):
        (tmp_path / name).mkdir()
        command = ("msprof", "--output", tmp_path / name, *flags, *mock_msprof.JOB, "--export=on")
        subprocess.run(command, env=cann(**variables), check=True, capture_output=True)
        return only_capture(tmp_path / name)

    assert_exported_by_us(msprof("text", f"--python-path={sys.executable}"), shared)
    results = [path.suffix for path in msprof("db", "--type=db").iterdir() if path.is_file()]
    assert ".db" in results and not list(tmp_path.glob("db/*/*/*.csv"))
    assert not list(msprof("chip", MOCK_ON_CHIP=1).glob("*.db"))


@pytest.fixture
def crosscheck(cann, tmp_path):
    """Gives the report, its text, and what was printed."""

    def run_one(*words, status, **variables):
        command = (sys.executable, "-m", "npuprof.crosscheck", *words)
        done = subprocess.run(
            command, env=cann(**variables), cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == status and "Traceback" not in done.stderr, done
        path = tmp_path / "npuprof-crosscheck.json"
        text = path.read_text() if path.exists() else "null"
        return json.loads(text), text, done.stdout + done.stderr

    return run_one


def test_the_crosscheck_of_a_capture_agrees_and_leaves_it_alone(crosscheck, shared, tmp_path):
    capture = writable_copy(shared.capture(REAL), tmp_path / "mine/PROF_1")
    before = snapshot(capture), sorted(capture.rglob("*"))
    report, _, printed = crosscheck("mine", status=0)
    assert (snapshot(capture), sorted(capture.rglob("*"))) == before
    assert "6 of 6 files match" in printed and report["disagreements"] == []
    assert (report["capture"]["kernels"], report["capture"]["platform_version"]) == (510, "5")


def test_its_report_places_differences_and_quotes_nothing(crosscheck, shared, tmp_path):
    expected = writable_copy(shared.expected(REAL), tmp_path / "expected")
    (summary,) = expected.glob("op_summary*")
    header, first, *rest = summary.read_text().splitlines()
    name = first.split(",")[header.split(",").index("Op Name")]
    lines = [header.replace("OP Type", "Kind"), first.replace(name, "secret", 1), *rest]
    summary.write_text("\n".join(lines))
    (timeline,) = expected.glob("msprof*.json")
    timeline.write_text(timeline.read_text().replace(name, "secret"))
    (expected / "later_table_20260101000000.csv").write_text("a\nsecret\n")
    report, text, _ = crosscheck(shared.capture(REAL), status=1, MOCK_EXPECTED=expected)
    differences = report["exporters"]["differences"]
    assert differences["op_summary.csv"] == {
        "header: columns": 1,
        "rows: Kind (missing)": 510,
        "rows: OP Type (extra)": 510,
        "rows: Op Name": 1,
    }
    assert differences["later_table.csv"] == {"missing": 1}
    assert differences["msprof.json"]["ph=X: name"] >= 510
    for private in ("secret", name, "host-0", "158189", "div_ascendc", "/"):
        assert private not in text.replace("args/", "")


def test_it_takes_the_column_names_of_an_older_cann(crosscheck, shared, tmp_path):
    (summary,) = shared.expected(REAL).glob("op_summary*")
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / summary.name).write_text(summary.read_text().replace("k Num", "k Dim"))
    report, _, _ = crosscheck(shared.capture(REAL), status=0, MOCK_EXPECTED=tmp_path / "old")
    assert report["exporters"]["names"] == "cann8"


def test_it_does_not_pass_if_msprof_exports_nothing(crosscheck, shared, tmp_path):
    report, _, _ = crosscheck(shared.capture(REAL), status=1, MOCK_EXPECTED=tmp_path / "none")
    assert report["disagreements"] == ["msprof has exported nothing, so no files were compared"]


def test_it_says_why_it_cannot_compare(crosscheck, shared, tmp_path):
    assert "has no capture" in crosscheck(".", status=2)[2]
    assert "not on PATH" in crosscheck(shared.capture(REAL), status=2, PATH=os.defpath)[2]
    assert not list(tmp_path.iterdir())


def test_with_a_command_it_also_compares_the_collectors(crosscheck, shared, tmp_path):
    real = shared.capture(REAL)
    driver = replay_variables(real, tmp_path / "facts")
    files = sorted(real.glob("host/data/*.slice_0"))
    replay = shlex.join(map(str, (BUILD / "bin/replay_host", "", *files)))
    report, _, _ = crosscheck("--", "sh", "-c", f"{NPU_JOB}; {replay}", status=0, **driver)
    assert [each["kernels"] for each in report["collectors"].values()] == [510, 510]

    driver = replay_variables(real, tmp_path / "facts", {"channel/50": "/dev/null"})
    report, _, _ = crosscheck("--", "sh", "-c", f"{NPU_JOB}; {JOB} boot", status=1, **driver)
    assert "kernels: 0 under npuprof's collector, 510 under msprof" in report["disagreements"]
    assert not captures(tmp_path)
