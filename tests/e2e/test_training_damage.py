"""Damage to the sources of collectives, graphs, memory and marks costs only their own data."""

import json
import random

import pytest
from helpers.harness import export, npuprof, writable_copy
from helpers.simulated_scenarios import simulate

GRAPH = "--execution graph"
SOURCES = {
    GRAPH: (
        "hccl_info",
        "hccl_op_info",
        "graph_id_map",
        "fusion_op_info",
        "logic_stream_info",
        "static_op_mem",
        "ts_track",
        "msproftx",
        "npu_mem.app",
        "npu_mem.data",
        "npu_module_mem",
        "aicpu.data",
    ),
    "--execution dynamic-graph": ("task_memory_info",),
    "--execution replay": ("capture_stream_info", "capture_op_info"),
    "--collectives aicpu": ("aicpu.data", "mc2_comm_info"),
    "--collectives fused": ("aicpu.data", "mc2_comm_info"),
}
CASES = [(flags, source) for flags, sources in SOURCES.items() for source in sources]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A capture and its export for each kind of job."""
    jobs = {}
    for flags in SOURCES:
        folder = tmp_path_factory.mktemp("job")
        capture = simulate(folder / "raw", f"--layers 1 {flags}")["ranks"][0]
        jobs[flags] = capture["capture"], export(capture["capture"], folder / "out")
    return jobs


def first_slice(capture, source):
    return max(capture.rglob(f"*{source}*slice_0"), key=lambda path: path.stat().st_size)


def runs(ours):
    return ours.query("SELECT startNs, endNs, streamId, taskId FROM TASK WHERE contextId < 1e9")


@pytest.mark.parametrize(("flags", "source"), CASES)
def test_a_cut_source_is_explained(flags, source, sound, tmp_path, out):
    capture = writable_copy(sound[flags][0], tmp_path / "PROF_cut")
    path = first_slice(capture, source)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 - 3])
    ours = export(capture, out, status=3)
    ours.assert_well_formed()
    assert runs(ours) == runs(sound[flags][1]) != []
    report = json.loads(npuprof("check", capture, "--json", status=3).stdout)["captures"][0]
    (damage,) = report["damage"]
    assert damage["path"].endswith(path.name) and "cut short" in damage["cause"]
    assert damage["effect"] in ours.stderr


@pytest.mark.parametrize(("flags", "source"), CASES)
def test_changed_bytes_never_cost_the_tasks(flags, source, sound, tmp_path, out):
    capture = writable_copy(sound[flags][0], tmp_path / "PROF_changed")
    path = first_slice(capture, source)
    data, chance = bytearray(path.read_bytes()), random.Random(source)
    for _ in range(len(data) // 16):
        data[chance.randrange(len(data))] = chance.randrange(256)
    path.write_bytes(data)
    ours = export(capture, out, "--format", "csv,json,db,perfetto", status=(0, 3))
    ours.assert_well_formed()
    assert runs(ours) == runs(sound[flags][1])


def test_collectives_keep_their_times_without_their_descriptions(sound, tmp_path, out):
    capture = writable_copy(sound[GRAPH][0], tmp_path / "PROF_lost")
    first_slice(capture, "hccl_info").unlink()
    ours = export(capture, out, status=3)
    assert ours.rows("communication_statistic") == sound[GRAPH][1].rows("communication_statistic")
    assert "communication.json" not in ours.files()
