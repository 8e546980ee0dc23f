"""What Ascend's runtime and driver need of the collector."""

import json
import re
import struct

import pytest
from helpers.collector_harness import (
    API_RECORD,
    BUILD,
    JOB,
    check,
    only_capture,
    options,
    replay_variables,
    run,
    source_bytes,
    with_the_collectors_hashes,
)
from helpers.harness import export
from helpers.simulated_scenarios import simulate

RING_DRIVER = BUILD / "lib/libring_driver.so"
AI_CPU_CHANNEL_BIT = "1000000000000"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "captures"


@pytest.fixture
def driver(shared, tmp_path):
    """Gives the variables of a replayed 910B that also offers these channels, with no data."""

    def variables(*channels, **facts):
        offered = {f"channel/{id}": "/dev/null" for id in channels}
        return replay_variables(shared.capture("910b-level1"), tmp_path / "facts", offered | facts)

    return variables


def commands(result, module="runtime"):
    return re.findall(f"^{module} (.*)", result.stdout, re.M)


def started(result):
    """Each channel's kind, period and settings."""
    found = re.findall(r"^channel (\d+) kind (\d) period (\d+) settings ?(.*)", result.stdout, re.M)
    return {int(id): (int(kind), int(period), settings) for id, kind, period, settings in found}


def reported_items(capture):
    calls = API_RECORD.iter_unpack(source_bytes(capture, "aging.api_event.data"))
    return [call[7] for call in calls]


@pytest.mark.parametrize("devices", ["", "0"])
def test_a_runtime_boots_during_a_recording_and_starts_with_its_device(devices, driver, folder):
    result = run(JOB, "device", options(folder, devices=devices), **driver())
    for module in ("runtime", "engine"):
        words = [line.split(" switches")[0] for line in commands(result, module)]
        assert words == ["init", "start 0", "stop 0"]
    assert reported_items(only_capture(folder)) == [1]


@pytest.mark.parametrize(
    ("name", "chosen"),
    [("910b-qwen", {"task_time": "l0"}), ("910b-l2cache", {"l2": "on", "aicpu": "on"})],
)
def test_the_switches_are_those_of_real_captures(name, chosen, driver, shared, folder):
    real = json.loads((shared.capture(name) / "device_0/sample.json").read_text())
    result = run(JOB, "device", options(folder, msproftx="off", **chosen), **driver())
    switches = int(real["dataTypeConfig"])
    assert commands(result)[1] == f"start 0 switches {switches:x} {AI_CPU_CHANNEL_BIT}"


def task_numbers(capture):
    records = struct.iter_unpack("<Q56x", source_bytes(capture, "stars_soc.data.0"))
    return [number for (number,) in records]


def test_a_write_that_stalls_for_two_seconds_loses_nothing(folder):
    result = run(JOB, "stalled-write", options(folder), NPUPROF_DRIVER=RING_DRIVER)
    written = int(re.search(r"written (\d+)", result.stdout)[1])
    assert written * 64 > 4 << 20, "the ring would have held it all"
    assert task_numbers(only_capture(folder)) == list(range(written))
    assert result.stderr == ""


def test_an_overrun_is_reported(folder):
    variables = {"NPUPROF_DRIVER": RING_DRIVER, "NPUPROF_HOLD_READER": 1}
    result = run(JOB, "device", options(folder), **variables)
    capture = only_capture(folder)
    assert len(task_numbers(capture)) < int(re.search(r"written (\d+)", result.stdout)[1])
    finding = "long enough for an overrun of stars_soc.data on device 0"
    assert finding in result.stderr and finding in check(capture, status=3)


def test_the_ai_cpus_channel_is_started_when_it_appears(driver, folder, tmp_path):
    (tmp_path / "records").write_bytes(bytes(range(256)) * 9)
    facts = {"channel/143": tmp_path / "records", "late/143": 3}
    result = run(JOB, "device", options(folder, task_time="l0"), 500, **driver(**facts))
    assert started(result)[143] == (1, 10, "")
    assert source_bytes(only_capture(folder), "aicpu.data.0") == bytes(range(256)) * 9


def test_the_310b_has_that_channel_only_on_request(driver, folder):
    variables = driver(143, **{"info/0/1": 7 << 8})
    result = run(JOB, "device", options(folder), **variables)
    assert 143 not in started(result) and commands(result)[1].endswith(" 0")
    assert 143 in started(run(JOB, "device", options(folder, aicpu="on"), **variables))


def test_sampled_sources_have_the_vendors_channels(driver, folder):
    rates = {"sys_hardware_mem_freq": 25, "sys_interconnection_freq": 10, "sys_cpu_freq": 5}
    chosen = options(folder, **rates, dvpp_freq=50, l2="on")
    variables = driver(
        6, 10, 47, 52, 133, 134, *range(135, 142), qos="AIC AIV", api_version=0x7241A
    )
    channels = started(run(JOB, "device", chosen, **variables))
    assert channels[52] == (1, 0, "1 14 1 28 1 64 1 64 0 0 0 0 0 0")
    assert channels[133] == (1, 100, "28 2 2120 0 0 0 0")
    assert channels[10] == (0, 200, "c8 2 11 8")
    assert all(channels[id] == (1, 20, "") for id in (6, *range(135, 142)))
    cache, translation = "140001 8 fb00f6 bf00fc 910090 9d009c", "140002 5 8a0002 8c008b 8d 0"
    assert channels[134] == (0, 0, f"440000 {cache} {translation} c0004 1 e78 3fffffff")
    assert 47 not in channels
    settings = json.loads((only_capture(folder) / "device_0/sample.json").read_text())
    assert settings["qosEvents"] == "AIC,AIV"
    assert ";SMMU:0x2,0x8a,0x8b,0x8c,0x8d" in settings["npuEvents"]


def test_the_vendors_further_options_act(driver, folder):
    chosen = {
        **dict.fromkeys(["instr_profiling", "task_tsfw"], "on"),
        "task_block": "all",
        "instr_profiling_freq": 300,
        "optype": "Add,Mul",
        "sys_hardware_mem_freq": 50,
        "sys_mem_serviceflow": "AIV,other",
        "sys_lp_freq": 10,
    }
    variables = driver(11, 42, 55, 84, 85, 86, 98, 133, qos="AIC AIV")
    result = run(JOB, "device", options(folder, **chosen), 0, "Mul", "Mu", **variables)
    channels = started(result)
    assert channels[50][2] == "1 0 0 0 0 0 1 1 0 0 0" and channels[53][2].startswith("3 d 0 ")
    assert channels[44] == (0, 20, "14 0 0 0 0 0 1 87000001 1")
    assert [id for id, plan in channels.items() if plan[2] == "12c 0"] == [11, 42, 55, 84, 86, 98]
    assert channels[133][2] == "14 1 21 0 0 0 0"
    assert re.findall("chosen (.*)", result.stdout) == ["Mul 1", "Mu 0"]
    switches = int(commands(result)[1].split()[3], 16)
    assert switches & 0x200800400 == 0x200800400
    log = (only_capture(folder) / "host/collector.log").read_text()
    assert "the QoS stream other" in log and "low-power samples" in log


def test_shapes_at_level_0_are_asked_of_the_engine_alone(driver, folder):
    result = run(JOB, "device", options(folder, task_time="l0", aicore_shape="on"), **driver())
    runtime, engine = (commands(result, name)[1].split()[3] for name in ("runtime", "engine"))
    assert (runtime, engine) == ("c0000000840008c1", "c0000000840008c3")


def test_block_detail_is_recorded(driver, folder, out, tmp_path):
    job = simulate(tmp_path / "job", "--ranks 1 --layers 1 --steps 1 --all-sources")
    source = (tmp_path / "job" / job["ranks"][0]["capture"]).resolve()
    query = "SELECT count(*) FROM BLOCK"
    blocks = export(source, tmp_path / "direct").query(query)
    variables = replay_variables(source, tmp_path / "facts")
    files = [path for path in with_the_collectors_hashes(source) if "aging." in path.name]
    run(BUILD / "bin/replay_host", options(folder, task_block="all"), *files, **variables)
    assert blocks[0][0] > 0 and export(folder, out).query(query) == blocks


def test_a_frameworks_calls_on_a_device_of_its_own(driver, folder):
    result = run(JOB, "framework", folder, JOB_DEVICE=4, **driver(device=4))
    capture = only_capture(folder)
    assert sorted(path.name for path in capture.iterdir()) == ["device_4", "host"]
    words = [line.split(" switches")[0] for line in commands(result)]
    assert words == ["init", "start 4", "start 9", "stop 4 9"]
    assert reported_items(capture) == [2], "the warm-up's call is left out"
    assert commands(result, "features") == [
        "ATTR/2/all AICORE_SHAPE/1/all",
        "ATTR/2/all AICORE_SHAPE/1/all MemoryAccess/2/all",
    ]
    mark = source_bytes(capture, "aging.additional.msproftx")
    assert struct.unpack_from("<I4xi", mark, 44) == (6, 3), "its category and type of payload"


def test_the_graph_engines_calls(folder):
    run(JOB, "graph", folder)
    settings = json.loads((only_capture(folder) / "host/sample.json").read_text())
    assert (settings["prof_level"], settings["ai_core_metrics"]) == ("level1", "MemoryL0")
