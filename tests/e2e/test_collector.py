"""The collector's C interface, through the programs of tests/collector."""

import json
import re
import signal
import subprocess
import time

import pytest
from helpers.collector_harness import (
    API_RECORD,
    BUILD,
    CHANNELS,
    JOB,
    captures,
    check,
    environment,
    marks,
    messages,
    only_capture,
    options,
    replay,
    replay_variables,
    run,
    source_bytes,
)
from helpers.harness import export, run_tool

MODE, OPTIONS, JOB_ID = "ge.exec.profilingMode", "ge.exec.profilingOptions", "ge.exec.jobId"
IS_THREAD_SANITIZED = BUILD.name == "tsan"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "captures"


def test_a_replay_gives_the_vendors_tables(shared, folder, out):
    real = shared.capture("910b-level1")
    printed = replay(real, folder).stdout
    capture = only_capture(folder)
    run_tool("compare", shared.expected("910b-level1"), export(capture, out).folder)
    for stem in CHANNELS:
        assert source_bytes(capture, f"{stem}.data.0") == source_bytes(real, f"{stem}.data.0")
    for name in ("host/host_start.log", "device_0/host_start.log.0", "device_0/dev_start.log.0"):
        assert (capture / name).read_text() == (real / name).read_text()
    # The events of that capture's sample.json, two to a word.
    cube, vector = "4170416 3020009 303000c 550054", "a0008 b0009 d000c 550054"
    # It has 20 cube cores, and more vector cores than their mask has bits.
    assert f"53 kind 0 period 0 settings 3 9 0 fffff 8 {cube} 9 0 ffffffff 8 {vector} 0" in printed


@pytest.mark.parametrize(
    ("changes", "finding"),
    [
        ({"stop/50": 0x916}, "overflow of stars_soc.data on device 0"),
        ({"channel/53": "absent"}, "could not start ffts_profile.data on device 0"),
        ({"info/0/1": 15 << 8}, "does not know the channels of device 0"),
    ],
)
def test_check_shows_what_the_driver_lost(changes, finding, shared, folder):
    assert finding in replay(shared.capture("910b-level1"), folder, changes).stderr
    assert finding in check(only_capture(folder), status=3)


def test_without_a_driver_the_host_is_recorded(folder, out):
    result = run(JOB, "marks", options(folder))
    assert "only the host is recorded" in result.stderr
    assert "found no NPU driver" in check(only_capture(folder))
    found = marks(export(folder, out))
    assert [mark[:2] for mark in found] == [
        ("plain", "default"),
        ("early mark", "early"),
        ("late range", "late"),
        ("handed over", "default"),
        ("昇" * 200, "default"),
    ]
    assert found[2][2] >= 30_000
    start, end = re.findall("trace .*", result.stdout)
    assert start == end and start.endswith(" ffffffff 11 compute")


@pytest.mark.parametrize(
    ("lists", "domains"),
    [
        ({"mstx_domain_include": "early,late"}, {"early", "late"}),
        ({"mstx_domain_exclude": "early"}, {"default", "late"}),
    ],
)
def test_domains_are_chosen(lists, domains, folder, out):
    run(JOB, "marks", options(folder, **lists))
    assert {mark[1] for mark in marks(export(folder, out))} == domains


def test_an_over_long_message_is_counted_and_not_cut(folder):
    run(JOB, "marks", options(folder), "with a long one")
    assert "lost 1 event, as a text had over 32000 bytes" in check(folder, status=3)
    assert b"xxx" not in source_bytes(only_capture(folder), "aging.additional.msproftx")


def given_options(capture):
    return json.loads(json.loads((capture / "host/sample.json").read_text())["profiling_options"])


def test_explicit_options_win_over_the_environment(tmp_path, folder):
    explicit = options(folder, training_trace="on", fp_point="first", bp_point="last")
    inherited = {"PROFILING_MODE": "true", "PROFILING_OPTIONS": options(tmp_path / "other")}
    result = run(JOB, "engine", MODE, 1, OPTIONS, explicit, JOB_ID, "job-7", **inherited)
    words = [line.split()[0] for line in result.stdout.splitlines()]
    assert words == ["init", "start", "result", "training", "stop", "finalize"]
    assert "training first,last" in result.stdout and not (tmp_path / "other").exists()
    assert json.loads((only_capture(folder) / "host/info.json").read_text())["jobInfo"] == "job-7"

    run(JOB, "engine", MODE, 0, OPTIONS, explicit, **inherited)
    assert len(captures(tmp_path / "other")) == len(captures(folder)) == 1


def test_the_default_options(tmp_path):
    assert "training ," in run(JOB, "engine", cwd=tmp_path, PROFILING_MODE="true").stdout
    assert given_options(only_capture(tmp_path)) == {
        **dict.fromkeys(["training_trace", "task_trace", "hccl", "aicpu"], "on"),
        "output": "./",
        "aic_metrics": "PipeUtilization",
        "msproftx": "off",
    }


def test_nothing_is_recorded_while_profiling_is_off(tmp_path):
    result = run(JOB, "engine", cwd=tmp_path, PROFILING_MODE="1", PROFILING_OPTIONS="{}")
    assert result.stdout == "result 0 \n" and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("{", f"{OPTIONS}: is not JSON"),
        ("[1]", f"{OPTIONS}: allowed is a JSON object"),
        ('{"training_trace":"off"}', 'training_trace: "off" is not allowed; give on'),
        ('{"training_trace":"on","fp_point":3}', 'fp_point: "3" is not allowed; give a string'),
        ('{"bp_point":[]}', "bp_point: is of the JSON type array"),
        ('{"aic_metrics":"Pipe"}', "give one of ArithmeticUtilization, PipeUtilization"),
        ('{"storage_limit":"5"}', "storage_limit: .* from 1MB to 4294967295MB"),
        ('{"task_blocks":"on"}', "task_blocks: is not an option of this collector; its options"),
        ('{"slow_step_ms":5}', "slow_step_ms: is allowed only with flight_seconds"),
        ('{"host_sys":"osrt"}', "host_sys: osrt is allowed only under"),
        ('{"output":"/dev/null/x"}', "output: /dev/null/x cannot be written"),
        ("{}".ljust(2048), f"{OPTIONS}: has 2048 bytes; the limit is 2047"),
    ],
    ids=lambda text: text[:20],
)
def test_wrong_options_are_named(text, error, tmp_path):
    result = run(JOB, "engine", MODE, 1, OPTIONS, text, cwd=tmp_path)
    assert re.match(f"result 3 .*{error}", result.stdout) and not list(tmp_path.iterdir())


def test_the_longest_values_are_kept_whole(tmp_path):
    arguments = (JOB, "engine", MODE, 1, OPTIONS, "{".ljust(2046) + "}", JOB_ID)
    assert f"{JOB_ID}: has 2048 bytes" in run(*arguments, "j" * 2048, cwd=tmp_path).stdout
    run(*arguments, "j" * 2047, cwd=tmp_path)
    assert given_options(only_capture(tmp_path))["job_id"] == "j" * 2047


def start_ticker(*arguments, **variables):
    return subprocess.Popen(
        [JOB, "ticker", "60000", *arguments], env=environment(**variables), stdout=subprocess.PIPE
    )


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_dynamic_mode_follows_a_file(tmp_path, folder, out):
    control = tmp_path / "control.json"
    with start_ticker(PROFILING_MODE="dynamic", NPUPROF_DYNAMIC_FILE=control) as job:
        try:
            job.stdout.readline()
            job.stdout.readline()
            control.write_text(options(folder))
            wait_for(lambda: list(folder.glob("*/host/data/*msproftx*")))
            control.unlink()
            wait_for(lambda: list(folder.glob("*/host/data/*msproftx*.done")))
        finally:
            job.kill()
    assert int(messages(export(folder, out))[0]) > 0


def test_modules_get_commands_as_devices_come_and_go(folder):
    result = run(JOB, "callbacks", options(folder, switch="on", task_time="l0", l2="on"))
    switches = "c0000000840008d1"
    assert result.stdout.replace(f" {switches} devices", "").splitlines() == [
        *("init", "start 2", "start 5", "stop 2", "stop 5", "finalize")
    ]


def test_the_aclprof_calls(folder, out):
    result = run(JOB, "aclprof", folder)
    *steps, mark = re.findall(r"trace (\d+) ffffffff (\d+)", result.stdout)
    assert steps == [(index, tag) for index in ("1", "77") for tag in ("60000", "60001")]
    assert mark[1] == "11"
    exported = export(folder, out)
    assert messages(exported) == ["pushed", "ranged", "marked", "streamed"]
    capture = only_capture(folder)
    chosen = given_options(capture)
    assert [chosen[key] for key in ("aic_metrics", "task_time", "host_sys")] == [
        "MemoryUB",
        "l1",
        "mem",
    ]
    assert ("node", "launch") in [
        (row["Level"], row["API Name"]) for row in exported.rows("api_statistic")
    ]
    tensors = source_bytes(capture, "aging.additional.tensor_info")
    assert (len(tensors), tensors[32], tensors[256 + 32]) == (512, 5, 1)
    assert list(tensors[256 + 36 : 256 + 60 : 4]) == [1, 2, 0, 6, 7, 0]


def type_names(capture):
    lines = source_bytes(capture, "unaging.additional.type_info_dic").decode().splitlines()
    return dict(line.split(":") for line in lines if line.startswith("20000_"))


def test_acl_names_its_apis_and_reports_calls(shared, folder, out):
    run(JOB, "acl-calls", options(folder))
    rows = {row["API Name"]: row for row in export(folder, out).rows("api_statistic")}
    assert {name: row["Count"] for name, row in rows.items()} == {
        "aclrtMalloc": "4000",
        "aclrtSynchronizeStream": "1",
    }
    assert float(rows["aclrtSynchronizeStream"]["Time(us)"]) >= 5000
    names = type_names(only_capture(folder))
    listed = re.findall(
        r'\{AclProfType::\w+,\s*"(\w+)"', next(shared.root.glob("spec/002_*")).read_text()
    )
    assert sorted(names.values()) == sorted(listed)
    real = type_names(shared.capture("910b-level1"))
    # That capture's older release numbers the later ones differently.
    assert all(names[key] == real[key] for key in sorted(real)[:200])


def test_reports_go_to_the_files_of_their_types(folder):
    run(JOB, "reports", folder)
    data = only_capture(folder) / "host/data"
    sizes = {path.stem: path.stat().st_size for path in data.glob("*_0") if "_dic" not in path.name}
    assert sizes == {
        "unaging.api_event.data": 40,
        "aging.compact..._own": 64,
        "aging.additional..._own": 512,
        "aging.additional.invalid": 256,
        "unaging.variable..._own": 324,
    }
    event = API_RECORD.unpack((data / "unaging.api_event.data.slice_0").read_bytes())
    assert event == (0x5A5A, 15000, 1, 0, 0, 5, 2**64 - 1, 0)
    assert (data / "unaging.additional.hash_dic.slice_0").read_text().endswith(":two lines\n")


def test_the_older_reports_go_to_the_files_of_their_tags(shared, tmp_path, folder):
    variables = replay_variables(shared.capture("910b-level1"), tmp_path / "facts")
    run(JOB, "tagged", options(folder, devices="0"), **variables)
    capture = only_capture(folder)
    for name in ("host/data/HCCL.a_tag", "device_0/data/DATA_PREPROCESS.AICPU.0"):
        assert (capture / f"{name}.slice_0").read_text() == "payload"


def test_another_tool_commands_the_modules_and_gets_their_reports(folder):
    assert run(JOB, "tool", options(folder)).stdout.splitlines() == [
        *("device 3 1", "engine 1", "runtime 1", "type 5000 1 own", "text name", "clock"),
        *("api 1 5", "event 0 6", "info 1 64", "info 0 256", "device 3 0"),
        *("runtime 1", "engine 1", "engine 2", "runtime 2", "api 1 7"),
    ]
    assert items_by_thread(only_capture(folder)) == {0: [7]}


def items_by_thread(capture):
    items = {}
    for record in API_RECORD.iter_unpack(source_bytes(capture, "aging.api_event.data")):
        items.setdefault(record[3], []).append(record[7])
    return items


def test_eight_threads_lose_nothing(folder):
    run(JOB, "threads", options(folder), 1000)
    capture = only_capture(folder)
    assert items_by_thread(capture) == {thread: list(range(125_000)) for thread in range(8)}
    assert len(source_bytes(capture, "aging.additional.msproftx")) == 8000 * 256


def test_fork_and_thread_exit(tmp_path, folder, out):
    # ThreadSanitizer cannot follow a thread that the child of a fork starts.
    child = [] if IS_THREAD_SANITIZED else [options(tmp_path / "child")]
    run(JOB, "forks", options(folder, mstx_domain_exclude="none"), *child)
    found = [text for text in messages(export(captures(folder)[0], out)) if text != "busy"]
    assert found == ["brief thread"] * 4500 + ["parent"] * 20
    if child:
        assert messages(export(tmp_path / "child", tmp_path / "childs")) == ["recorded child"]


def test_a_storage_limit_drops_the_oldest(folder, out):
    run(JOB, "numbered", options(folder, storage_limit="1MB"), 100_000)
    capture = only_capture(folder)
    assert 800_000 < sum(path.stat().st_size for path in capture.glob("host/data/*")) < 1_050_000
    (items,) = items_by_thread(capture).values()
    assert items == list(range(items[0], 100_000)) and items[0] > 70_000
    exported = export(capture, out, status=3)
    assert [(row["API Name"], int(row["Count"])) for row in exported.rows("api_statistic")] == [
        ("aclrtFree", len(items))
    ]
    assert "reached the storage limit of 1MB" in check(capture, status=3)


def test_a_full_disk_costs_only_events_and_counts_them(folder, out):
    lost = int(run(JOB, "full-disk", options(folder), 10_000).stdout)
    (row,) = export(folder, out, status=3).rows("api_statistic")
    assert int(row["Count"]) + lost == 10_000 and int(row["Count"]) >= 2000
    assert f"lost {lost} events, as a write failed: File too large" in check(folder, status=3)


def test_a_stalled_disk_never_blocks_the_job(folder):
    refused = int(run(JOB, "stalled-disk", options(folder, storage_limit="1MB")).stdout)
    log = (only_capture(folder) / "host/collector.log").read_text()
    assert refused > 0 and f"lost {refused} events, as the buffers were full" in log


def test_after_a_kill_all_but_the_last_100_ms_exports(folder, out):
    with start_ticker(options(folder, host_sys="cpu,mem")) as job:
        lines = [job.stdout.readline() for _ in range(500)]
        job.kill()
        killed_ns = time.time_ns()
        lines += job.stdout.readlines()
    assert job.returncode == -signal.SIGKILL
    exported = export(folder, out, status=3)
    assert "end_info" in exported.stderr and exported.rows("host_mem_usage")
    numbers = list(map(int, messages(exported)))
    assert numbers == list(range(len(numbers)))
    ticks = [tuple(map(int, line.split())) for line in lines]
    assert all(ns > killed_ns - 100_000_000 for number, ns in ticks if number >= len(numbers))


@pytest.mark.parametrize("trigger", ["call", "signal", "step"])
def test_the_flight_recorder_writes_the_last_seconds(trigger, folder, out):
    slow_ms = 100 if trigger == "step" else 60_000
    chosen = options(folder, flight_seconds=0.6, slow_step_ms=slow_ms, host_sys="mem,disk")
    result = run(JOB, "flight", chosen, trigger)
    assert str(only_capture(folder)) in result.stdout + result.stderr
    exported = export(folder, out)
    still_open, recent = marks(exported)
    assert still_open[0] == "still open" and still_open[2] >= 900_000
    assert recent[:2] == ("recent", "named long ago")
    assert 5 < exported.query("SELECT count(*) FROM HOST_DISK_USAGE")[0][0] < 45


def test_the_flight_recorder_writes_nothing_unasked(folder):
    run(JOB, "flight", options(folder, flight_seconds=0.6, slow_step_ms=500), "none")
    assert not captures(folder)
