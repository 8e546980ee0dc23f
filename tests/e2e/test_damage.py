"""Damage costs only the data concerned: the rest is exported, and the loss is told."""

import json
import os
import random
import shutil
import struct
from pathlib import Path

import pytest
from helpers import scenarios
from helpers.capture_builder import write_slices
from helpers.harness import Export, export, nanoseconds, npuprof, writable_copy
from helpers.scenarios import CAPTURE_NAME

LOGS = "device_0/data/stars_soc.data.0"
COUNTERS = "device_0/data/ffts_profile.data.0"
CALLS = "host/data/aging.api_event.data"
LAUNCHES = "host/data/aging.compact.task_track"
NAMES = "host/data/unaging.additional.hash_dic"
TYPE_NAMES = "host/data/unaging.additional.type_info_dic"
RECORD_BYTES = {LOGS: 64, COUNTERS: 128, CALLS: 40, LAUNCHES: 64}
KERNEL_STREAM = 34  # In 910b-level1, whose 510 kernels have the task ids 0 to 509.


@pytest.fixture
def real(shared, tmp_path):
    return writable_copy(shared.capture("910b-level1"), tmp_path / CAPTURE_NAME)


@pytest.fixture
def sound(exported):
    """The export of the undamaged capture, which test_real_captures holds to the vendor's."""
    return exported("910b-level1")


def assert_told(ours, *facts):
    """One damage message has all the facts."""
    lines = [line for line in ours.stderr.splitlines() if line.startswith("npuprof: damage: ")]
    assert any(all(fact in line for fact in facts) for line in lines), ours.stderr


def without(rows, *columns):
    return [{key: cell for key, cell in row.items() if key not in columns} for row in rows]


def remove(path):
    path.unlink()
    path.with_name(path.name + ".done").unlink(missing_ok=True)


class SlicedSource:
    """One source of a capture, cut into five slices. Each damage returns the bytes it destroys."""

    def __init__(self, capture, stem, splits_records):
        self.base, self.size = capture / stem, RECORD_BYTES[stem]
        self.data = self.path(0).read_bytes()
        self.step = (len(self.data) // self.size // 5 + 1) * self.size + 7 * splits_records
        write_slices(self.base.parent, self.base.name, self.data, self.step)

    def path(self, number):
        return self.base.with_name(f"{self.base.name}.slice_{number}")

    def span(self, number):
        return range(number * self.step, min((number + 1) * self.step, len(self.data)))

    def cut(self, number):
        os.truncate(self.path(number), len(self.span(number)) - 13)
        return self.span(number)[-13:]

    def cut_without_done_file(self, number):
        Path(f"{self.path(number)}.done").unlink()
        return self.cut(number)

    def spoil_record(self, number):
        at = (self.span(number).start // self.size + 5) * self.size
        with self.path(number).open("r+b") as file:
            file.seek(at - self.span(number).start)
            file.write(b"\xee" * self.size)
        return range(at, at + self.size)

    def remove_slice(self, number):
        self.path(number).unlink()
        return self.span(number)

    def remove_slice_and_done_file(self, number):
        remove(self.path(number))
        return self.span(number)

    def records_in(self, span):
        starts = range(span.start // self.size * self.size, span.stop, self.size)
        return [self.data[at : at + self.size] for at in starts]


def task_ids(records, offset):
    return {struct.unpack_from("<HH", record, offset) for record in records}


def assert_only_tasks_are_lost(records, ours, sound):
    lost = task_ids(records, 4)
    tasks = sound.rows("task_time")
    kept = [row for row in tasks if (int(row["stream_id"]), int(row["task_id"])) not in lost]
    assert len(kept) < len(tasks)
    assert ours.rows("task_time") == kept
    kernels = [
        r for r in sound.rows("op_summary") if (KERNEL_STREAM, int(r["Task ID"])) not in lost
    ]
    wait = "Task Wait Time(us)"
    assert without(ours.rows("op_summary"), wait) == without(kernels, wait)
    assert ours.rows("api_statistic") == sound.rows("api_statistic")


def assert_only_counters_are_lost(records, ours, sound):
    lost = task_ids(records, 4)
    for row, whole in zip(ours.rows("op_summary"), sound.rows("op_summary"), strict=True):
        if (KERNEL_STREAM, int(row["Task ID"])) in lost:
            counters = [key for key in row if key.startswith(("aic", "aiv", "cube"))]
            assert without([row], *counters) == without([whole], *counters)
            assert row["aiv_total_cycles"] in ("N/A", "0")
        else:
            assert row == whole


def assert_only_calls_are_lost(records, ours, sound):
    query = "SELECT startNs, endNs, value FROM CANN_API JOIN STRING_IDS ON id = name"
    kept, calls = set(ours.query(query)), set(sound.query(query))
    assert kept <= calls
    # The host's timer ticks every 10 ns.
    durations = [10 * (e - b) for b, e in (struct.unpack_from("<QQ", r, 16) for r in records)]
    assert sorted(end - start for start, end, _ in calls - kept) == sorted(durations)
    for column in ("Task Start Time(us)", "Task Duration(us)", "Op Name"):
        assert ours.column("op_summary", column) == sound.column("op_summary", column)


def assert_only_launches_are_lost(records, ours, sound):
    lost = task_ids(records, 26)
    for row, whole in zip(ours.rows("task_time"), sound.rows("task_time"), strict=True):
        if (int(row["stream_id"]), int(row["task_id"])) in lost:
            whole |= {"kernel_name": "N/A", "kernel_type": row["kernel_type"]}
        assert row == whole
    assert len(ours.rows("op_summary")) == 510


SURVIVORS = {
    LOGS: assert_only_tasks_are_lost,
    COUNTERS: assert_only_counters_are_lost,
    CALLS: assert_only_calls_are_lost,
    LAUNCHES: assert_only_launches_are_lost,
}
DAMAGES = [
    ("cut", 4, "is cut short"),
    ("cut", 2, "is cut short"),
    ("cut_without_done_file", 4, "ends in the middle of a record"),
    ("cut_without_done_file", 2, "ends in the middle of a record"),
    ("spoil_record", 2, "has 1 bad record"),
    ("remove_slice", 4, "is missing"),
    ("remove_slice", 2, "is missing"),
    ("remove_slice_and_done_file", 0, "is missing"),
    ("remove_slice_and_done_file", 2, "is missing"),
]


def assert_damage_is_contained(source, stem, damage, number, cause, capture, sound, out):
    destroyed = getattr(source, damage)(number)
    ours = export(capture, out, "--format", "csv,db", status=3)
    assert_told(ours, f"{stem}.slice_{number}: ", cause)
    assert ours.stderr.count("damage: ") == 1
    SURVIVORS[stem](source.records_in(destroyed), ours, sound)


@pytest.mark.parametrize(("damage", "number", "cause"), DAMAGES)
@pytest.mark.parametrize("stem", SURVIVORS)
def test_a_damaged_slice_costs_only_its_records(stem, damage, number, cause, real, sound, out):
    source = SlicedSource(real, stem, splits_records=False)
    assert_damage_is_contained(source, stem, damage, number, cause, real, sound, out)


@pytest.mark.parametrize(("damage", "number", "cause"), DAMAGES)
def test_records_are_found_again_when_they_span_slices(damage, number, cause, real, sound, out):
    source = SlicedSource(real, LOGS, splits_records=True)
    if (damage, number) != ("cut_without_done_file", 2):
        assert_damage_is_contained(source, LOGS, damage, number, cause, real, sound, out)
        return
    # Nothing tells where the slice should have ended, so the fault shows in the next one, and the
    # torn record takes the head of the record after it.
    cut = source.cut_without_done_file(number)
    ours = export(real, out, status=3)
    assert_told(ours, f"{LOGS}.slice_3: has 1 bad record")
    assert_only_tasks_are_lost(source.records_in(range(cut.start, cut.stop + 64)), ours, sound)


def test_a_lost_name_dictionary_leaves_numbers(real, sound, out):
    number = (real / f"{NAMES}.slice_0").read_text().split(":")[0]
    remove(real / f"{NAMES}.slice_0")
    ours = export(real, out, status=3)
    assert_told(ours, "hash_dic", "is missing")
    numbers = {"Op Name": number, "OP Type": number}
    assert ours.rows("op_summary") == [row | numbers for row in sound.rows("op_summary")]
    assert ours.rows("api_statistic") == sound.rows("api_statistic")


def test_a_lost_type_dictionary_leaves_numbers(real, sound, out):
    lines = (real / f"{TYPE_NAMES}.slice_0").read_text().splitlines()
    names = dict(line.split(":", 1) for line in lines)
    remove(real / f"{TYPE_NAMES}.slice_0")
    ours = export(real, out, status=3)
    assert_told(ours, "type_info_dic", "is missing")
    assert ours.rows("op_summary") == sound.rows("op_summary")
    levels = {"acl": 20000, "node": 10000, "runtime": 5000}
    named = [
        row | {"API Name": names[f"{levels[row['Level']]}_{row['API Name']}"]}
        for row in ours.rows("api_statistic")
    ]
    assert sorted(map(str, named)) == sorted(map(str, sound.rows("api_statistic")))


def test_a_bad_dictionary_line_costs_no_other(real, sound, out):
    path = real / f"{NAMES}.slice_0"
    path.write_bytes(b"no key here\n" + path.read_bytes())
    ours = export(real, out, status=3)
    assert_told(ours, f"{NAMES}.slice_0", "1 bad record")
    assert ours.rows("op_summary") == sound.rows("op_summary")


METADATA = ["info.json", "sample.json", "start_info", "end_info", "host_start.log"]
METADATA_PATHS = [
    *(f"host/{name}" for name in METADATA),
    *(f"device_0/{name}{'' if name == 'sample.json' else '.0'}" for name in METADATA),
    "device_0/dev_start.log.0",
]


@pytest.mark.parametrize("is_removed", [True, False], ids=["removed", "garbled"])
@pytest.mark.parametrize("name", METADATA_PATHS)
def test_lost_metadata_costs_no_kernel(name, is_removed, real, sound, out):
    if is_removed:
        remove(real / name)
    else:
        (real / name).write_bytes(b'{"cut": \xff')
    ours = export(real, out, "--format", "csv", status=3)
    cause = "is missing" if is_removed else "has no" if ".log" in name else "is not valid JSON"
    assert_told(ours, f"{name}: {cause}")
    for column in ("Op Name", "Task ID", "aiv_total_cycles"):
        assert ours.column("op_summary", column) == sound.column("op_summary", column)
    durations = (
        map(nanoseconds, e.column("op_summary", "Task Duration(us)")) for e in (ours, sound)
    )
    # Without its info.json, a device's timer is taken to tick at exactly 50 MHz.
    tolerance = 20 if name == "device_0/info.json.0" else 1
    assert max(abs(a - b) for a, b in zip(*durations, strict=True)) <= tolerance
    if name.startswith("host/") or "end_info" in name or "sample" in name:
        assert ours.rows("op_summary") == sound.rows("op_summary")
    assert ours.column("api_statistic", "Count") == sound.column("api_statistic", "Count")


def test_a_job_that_never_stopped_ends_with_its_last_event(real, sound, out):
    for name in ("host/end_info", "device_0/end_info.0"):
        remove(real / name)
    ours = export(real, out, status=3)
    assert_told(ours, "host/end_info: is missing")
    for table in ("op_summary", "task_time", "api_statistic", "op_statistic"):
        assert ours.rows(table) == sound.rows(table)
    last = sound.query(
        "SELECT max(endNs) FROM (SELECT endNs FROM TASK UNION SELECT endNs FROM CANN_API)"
    )
    assert ours.query("SELECT endTimeNs FROM SESSION_TIME_INFO") == last


@pytest.mark.parametrize("name", ["info.json", "start_info"])
def test_essential_metadata_lost_everywhere_is_a_failure(name, capture, out):
    for path in list(capture.glob(f"*/{name}*")):
        path.unlink()
    ours = export(capture, out, status=1)
    assert f"{name}: is missing" in ours.stderr
    assert ours.files() == {}


def test_a_lost_host_folder_leaves_the_tasks(real, sound, out):
    shutil.rmtree(real / "host")
    ours = export(real, out, status=3)
    assert_told(ours, "host: is missing")
    from_host = ("kernel_name", "kernel_type")
    assert without(ours.rows("task_time"), *from_host) == without(
        sound.rows("task_time"), *from_host
    )
    for column in ("Task Start Time(us)", "Task Duration(us)", "aiv_total_cycles"):
        assert ours.column("op_summary", column) == sound.column("op_summary", column)
    assert "api_statistic.csv" not in ours.files()


def test_a_lost_device_folder_leaves_the_calls(real, sound, out):
    shutil.rmtree(real / "device_0")
    ours = export(real, out, status=3)
    assert_told(ours, "device_0: is missing")
    assert ours.rows("api_statistic") == sound.rows("api_statistic")
    assert ours.files().keys() == {"api_statistic.csv", "msprof.json", "msprof.db"}


def test_a_lost_device_leaves_the_other(tmp_path, out):
    capture = scenarios.two_devices().write(tmp_path / CAPTURE_NAME)
    shutil.rmtree(capture / "device_0")
    ours = export(capture, out, status=3)
    assert_told(ours, "device_0: is missing")
    assert ours.column("op_summary", "Op Name") == [f"kernel_{n}_on_3" for n in range(3)]


@pytest.mark.parametrize("kept_bytes", [0, 40, 93])
def test_wrapped_ids_are_matched_by_time_when_flips_are_lost(kept_bytes, tmp_path, out):
    capture = scenarios.wrap_and_reuse().write(tmp_path / CAPTURE_NAME)
    whole = export(capture, tmp_path / "whole")
    os.truncate(capture / "device_0/data/ts_track.data.0.slice_0", kept_bytes)
    ours = export(capture, out, status=3)
    assert_told(ours, "ts_track.data.0.slice_0: is cut short")
    assert ours.column("op_summary", "Op Name") == [f"kernel_{n}" for n in range(24)]
    assert ours.rows("op_summary") == whole.rows("op_summary")


def test_a_lost_launch_does_not_borrow_the_name_of_another_lap(tmp_path, out):
    capture = scenarios.wrap_and_reuse().write(tmp_path / CAPTURE_NAME)
    with (capture / f"{LAUNCHES}.slice_0").open("r+b") as file:
        file.seek(10 * 64)  # After eight kernels and two flips.
        file.write(bytes(64))
    names = export(capture, out, status=3).column("op_summary", "Op Name")
    assert names == ["N/A" if n == 8 else f"kernel_{n}" for n in range(24)]


def mangle(path, chance):
    data = bytearray(path.read_bytes())
    at, count = chance.randrange(len(data) + 1), chance.choice((1, 2, 8, 64))
    match chance.randrange(7):
        case 0:
            return path.unlink()
        case 1:
            del data[at:]
        case 2:
            del data[at : at + count]
        case 3:
            data[at:at] = chance.randbytes(count)
        case 4:
            data[at : at + count] = chance.choice((b"\0", b"\xff", b"9")) * count
        case _:
            for _ in range(count if data else 0):
                data[chance.randrange(len(data))] = chance.randrange(256)
    return path.write_bytes(data)


def assert_survives_random_damage(capture, out, seed):
    chance = random.Random(seed)
    files = [
        path for path in sorted(capture.rglob("*")) if path.is_file() and path.suffix != ".done"
    ]
    data = [path for path in files if path.parent.name == "data"]
    for path in sorted({*chance.sample(data, 3), chance.choice(files)}):
        mangle(path, chance)
    result = npuprof(
        "export", capture, "-o", out, "--format", "csv,json,db,perfetto", status=(0, 1, 3)
    )
    Export(out).assert_well_formed()
    assert bool(Export(out).files()) == (result.returncode != 1)
    assert ("damage: " in result.stderr or "error: " in result.stderr) == (result.returncode != 0)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("name", ["910b-l2cache", "310b-level1"])
def test_random_damage_to_real_captures(name, seed, shared, tmp_path, out):
    capture = writable_copy(shared.capture(name), tmp_path / CAPTURE_NAME)
    assert_survives_random_damage(capture, out, seed)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    "name", ["mixed-kernels", "wrap-and-reuse-310b", "copies-910b", "frequency-and-voltage"]
)
def test_random_damage_to_generated_captures(name, seed, tmp_path, out):
    scenarios.SCENARIOS[name].write(tmp_path / CAPTURE_NAME)
    assert_survives_random_damage(tmp_path / CAPTURE_NAME, out, seed)


def test_a_wrong_end_time_cannot_fill_the_disk(tmp_path, out):
    scenarios.SCENARIOS["frequency-310b"].write(tmp_path / "PROF_late")
    for path in tmp_path.glob("PROF_late/*/end_info*"):
        if path.suffix != ".done":
            info = json.loads(path.read_text())
            info["collectionTimeEnd"] = str(int(info["collectionTimeEnd"]) + 10**11)
            path.write_text(json.dumps(info))
    timeline = export(tmp_path / "PROF_late", out, "--only", "freq").files()["msprof.json"]
    assert 10**7 < timeline.stat().st_size < 10**8


@pytest.mark.parametrize("has_done_file", [True, False])
def test_a_clock_reading_that_lacks_its_last_digits_is_not_used(has_done_file, real, sound, out):
    path = real / "device_0/dev_start.log.0"
    path.write_bytes(path.read_bytes()[:-4])
    if not has_done_file:
        Path(f"{path}.done").unlink()
    ours = export(real, out, status=3)
    assert_told(ours, "dev_start.log.0: is cut short")
    assert ours.column("op_summary", "Op Name") == sound.column("op_summary", "Op Name")
