"""Captures that were copied in part or cleared, where no file that is left shows any fault."""

import json
import os
import shutil
import struct
from pathlib import Path

import pytest
from helpers.capture_builder import write_slices
from helpers.capture_edits import records, rewrite
from helpers.harness import FINISHED_CAPTURES, export, npuprof, writable_copy
from helpers.simulated_scenarios import simulate

# Nothing else in a capture proves that these were ever recorded.
OPTIONAL = ("expand_stream_spec", "ts_track", "lpmFreqConv", "lpmInfoConv", "tensor_info")
RECORD_BYTES = {
    "api_event": 40,
    "ts_track": 40,
    "compact": 64,
    "stars_soc": 64,
    "ffts_profile": 128,
    "additional": 256,
    "aicpu": 256,
}


def check(path, status):
    (answer,) = json.loads(npuprof("check", path, "--json", status=status).stdout)["captures"]
    return answer


def damaged_paths(path):
    return [finding["path"] for finding in check(path, (0, 3))["damage"]]


def done_file(path):
    return Path(f"{path}.done")


def series_of(capture):
    """The slices of each series, in order."""
    series = {}
    for path in capture.glob("*/data/*.slice_*[0-9]"):
        stem, _, number = str(path).rpartition(".slice_")
        series.setdefault(Path(stem), {})[int(number)] = path
    return {stem: [slices[n] for n in sorted(slices)] for stem, slices in sorted(series.items())}


def damage_without(capture, paths):
    """The damage that is told while those files are gone."""
    kept = {path: path.read_bytes() for path in paths}
    for path in kept:
        path.unlink()
    told = damaged_paths(capture)
    for path, data in kept.items():
        path.write_bytes(data)
    return told


def lose_second_half(capture, name):
    """Cuts a series into two slices, and removes the second with its .done file."""
    ((stem, slices),) = (each for each in series_of(capture).items() if name in each[0].name)
    data = b"".join(path.read_bytes() for path in slices)
    for path in slices:
        path.unlink()
        done_file(path).unlink()
    size = next(size for word, size in RECORD_BYTES.items() if word in stem.name)
    write_slices(stem.parent, stem.name, data[: len(data) // size // 2 * size])
    return f"{stem.relative_to(capture)}.slice_1"


@pytest.fixture
def copy_of(shared, tmp_path):
    return lambda name: writable_copy(shared.capture(name), tmp_path / "PROF_copy")


def test_qwen_without_its_last_launches_keeps_every_kernel(copy_of, exported, out):
    capture = copy_of("910b-qwen")
    lost = "host/data/aging.compact.task_track.slice_5"
    (capture / lost).unlink()
    done_file(capture / lost).unlink()
    ours = export(capture, out, "--format", "csv", status=3)
    assert f"{lost}: is missing, with its .done file" in ours.stderr
    assert ours.stderr.count("damage: ") == 1
    starts = exported("910b-qwen").column("op_summary", "Task Start Time(us)")
    assert len(starts) == 3957 and ours.column("op_summary", "Task Start Time(us)") == starts
    assert lost in export(capture, out / "part", "--time", "0.06-0.07", status=3).stderr


@pytest.mark.parametrize("name", FINISHED_CAPTURES)
def test_each_slice_of_a_real_capture_is_missed(name, copy_of):
    capture = copy_of(name)
    assert check(capture, 0)["status"] == "sound"
    for slices in series_of(capture).values():
        for path in slices:
            relative = [str(path.relative_to(capture))]
            assert damage_without(capture, [path])[:1] == relative
            data = path.read_bytes()
            os.truncate(path, len(data) // 2)
            assert damaged_paths(capture)[:1] == relative
            path.write_bytes(data)
            # The last slice of the 310B's names holds none that the capture uses.
            if len(slices) > 1 and (name, path) != ("310b-level1", slices[-1]):
                assert damage_without(capture, [path, done_file(path)]) == relative


@pytest.mark.parametrize("name", FINISHED_CAPTURES)
def test_each_source_of_a_real_capture_is_missed(name, copy_of):
    capture = copy_of(name)
    for stem, slices in series_of(capture).items():
        source = stem.name.split(".")[0 if stem.parent.parent.name != "host" else 1 :]
        word = source[1] if source[0] in ("compact", "additional") else source[0]
        # That capture launches no kernel, so nothing calls for a call.
        if word in OPTIONAL or (name, word) == ("310b-unnamed-task", "api_event"):
            continue
        told = damage_without(capture, [*slices, *map(done_file, slices)])
        assert any(word in path for path in told), stem.name


def test_an_absent_frequency_log_that_was_asked_for_is_noted(copy_of):
    capture = copy_of("910b-level1")
    for path in capture.glob("device_0/data/lpm*"):
        path.unlink()
    assert [note["path"] for note in check(capture, 0)["notes"]] == ["device_0/data/lpm*"]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        *(("910b-level1", each) for each in ("api_event", "node_basic_info", "ffts_profile")),
        *(("910b-mix-aicpu", each) for each in ("context_id_info", "task_track", "stars_soc")),
        *(("910b-qwen", each) for each in ("api_event", "task_track", "stars_soc")),
        ("910b-l2cache", "task_track"),
        ("310b-level1", "task_track"),
    ],
)
def test_a_real_source_that_ends_too_soon(name, source, copy_of):
    capture = copy_of(name)
    lost = lose_second_half(capture, source)
    assert damaged_paths(capture) == [lost]


@pytest.mark.parametrize(
    ("flags", "source"),
    [
        *(
            ("", each)
            for each in (
                "api_event",
                "context_id_info",
                "tensor_info",
                "hccl_info",
                "hccl_op_info",
                "memcpy_info",
                "msproftx",
                "ts_track",
                "aicpu",
            )
        ),
        ("--execution graph", "unaging.compact.task_track"),
        ("--execution graph", "context_id_info"),
        ("--job serve --execution replay", "task_track"),
        ("--chip 950", "stars_soc"),
    ],
)
def test_a_simulated_source_that_ends_too_soon(flags, source, tmp_path):
    capture = simulate(tmp_path, f"--layers 1 {flags}")["ranks"][0]["capture"]
    assert damaged_paths(capture) == []
    lost = lose_second_half(capture, source)
    assert damaged_paths(capture) == [lost]


@pytest.mark.parametrize("name", ["910b-level1", "910b-matmul", "910b-mix-aicpu", "910b-qwen"])
@pytest.mark.parametrize("share", [0.3, 0.5, 0.8])
def test_a_recording_that_stops_while_the_job_runs_is_sound(name, share, copy_of):
    """The host's sources all end at one moment, and the device's go on."""
    capture, sources = copy_of(name), {}
    for stem, slices in series_of(capture).items():
        if stem.name.startswith("aging.") or "context_id" in stem.name:
            size = next(size for word, size in RECORD_BYTES.items() if word in stem.name)
            sources |= {path: records(path, size) for path in slices}

    def ticks(record):
        """A call is reported when it ends."""
        return struct.unpack_from("<Q", record, 24 if len(record) == 40 else 16)[0]

    launches = [ticks(r) for path in sources if "task_track" in path.name for r in sources[path]]
    stop = sorted(launches)[int(len(launches) * share)]
    for path, all_records in sources.items():
        rewrite(path, [record for record in all_records if ticks(record) <= stop])
    answer = check(capture, (0, 3))
    assert answer["damage"] == []
    assert any("without a launch" in note["cause"] for note in answer["notes"])


def test_a_copy_that_broke_off_inside_a_slice(copy_of):
    capture = copy_of("910b-qwen")
    path = capture / "host/data/aging.compact.task_track.slice_5"
    os.truncate(path, 65536)
    done_file(path).unlink()
    (finding,) = check(capture, 3)["damage"]
    assert "the slice before it, which has no .done file, is cut short" in finding["cause"]


@pytest.mark.parametrize("folders", ["*/data", "host/data", "device_0/data"])
@pytest.mark.parametrize("keeps_folder", [False, True], ids=["removed", "emptied"])
def test_cleared_raw_data_is_damage(folders, keeps_folder, copy_of, out):
    capture = copy_of("910b-level1")
    npuprof("export", capture, "--format", "csv")
    for folder in list(capture.glob(folders)):
        shutil.rmtree(folder)
        if keeps_folder:
            folder.mkdir()
    assert check(capture, 3)["status"] == "damaged"
    assert "is missing or empty" in export(capture, out, status=3).stderr


@pytest.mark.parametrize("lists_cpu", [True, False])
@pytest.mark.parametrize("framework", ["pt", "ms"])
def test_cleared_framework_data_is_damage(framework, lists_cpu, tmp_path, out):
    truth = simulate(tmp_path / "job", f"--framework {framework} --ranks 1 --layers 1")
    folder = truth["ranks"][0]["capture"].parent
    npuprof("export", folder, "--format", "csv")
    for path in folder.glob("FRAMEWORK/*"):
        path.unlink()
    if not lists_cpu:
        (info,) = folder.glob("profiler_info*.json")
        info.write_text(info.read_text().replace("CPU", "NPU"))
    (finding,) = check(folder, 3)["damage"]
    assert finding["path"].startswith("FRAMEWORK")
    assert "kernel_details.csv" in export(folder, out, "--format", "csv", status=3).files()
