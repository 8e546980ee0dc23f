"""Real captures, against the vendor's results."""

import struct
from itertools import pairwise

import pytest
from helpers.digests import database_tables
from helpers.harness import FINISHED_CAPTURES, Export, export, nanoseconds, run_tool

SKIPS = {"310b-level1": ["--skip", "msprof.db:globalTaskId"]}


def test_every_capture_with_results_is_compared(shared):
    found = [path.parent.name for path in shared.root.glob("captures/*/expected")]
    assert sorted(found) == list(FINISHED_CAPTURES)


@pytest.mark.parametrize("name", FINISHED_CAPTURES)
def test_export_matches_the_vendors(name, shared, exported):
    ours, vendors = exported(name), Export(shared.expected(name))
    run_tool("compare", vendors.folder, ours.folder, *SKIPS.get(name, []))
    assert ours.files().keys() == vendors.files().keys()


def test_only_the_vendors_counters_refer_to_no_task_with_an_old_driver(shared, exported):
    ours = database_tables(exported("310b-level1"))
    vendors = database_tables(Export(shared.expected("310b-level1")))
    assert {row["globalTaskId"] for row in vendors["TASK_PMU_INFO"]} == {None}
    # The capture's one counter record is of stream 1, task 0.
    assert {row["globalTaskId"] for row in ours["TASK_PMU_INFO"]} == {"0/1/0/4294967295 use 1"}
    for table, column in (("TASK", "taskType"), ("COMPUTE_TASK_INFO", "name")):
        our_ids, their_ids = (
            {row["globalTaskId"]: row[column] for row in side[table]} for side in (ours, vendors)
        )
        assert our_ids == their_ids
        assert "0/1/0/4294967295 use 1" in our_ids


def test_calls_are_exported_without_device_data(shared, out):
    capture = shared.capture("310b-host-only")
    ours = export(capture, out, status=3)
    data = (capture / "host/data/aging.api_event.data.slice_0").read_bytes()
    # The call that turned recording on has no start time.
    records = [record for record in struct.iter_unpack("<HHIIIQQQ", data) if record[5] != 0]
    # The dictionary is lost too, so types are numbers.
    types = [str(kind) for _, _, kind, *_ in sorted(records, key=lambda record: record[5])]
    stored = ours.query("SELECT value FROM CANN_API JOIN STRING_IDS ON id = name ORDER BY startNs")
    assert [name for (name,) in stored] == types
    shown = [event["name"] for event in ours.events() if event["ph"] == "X"]
    assert shown == [f"AscendCL@{name}" for name in types]
    assert sum(map(int, ours.column("api_statistic", "Count"))) == len(records) == 35
    assert ours.files().keys() == {"api_statistic.csv", "msprof.json", "msprof.db"}


def test_wait_times_are_the_gaps_between_the_vendors_own_task_times(shared, exported):
    vendors = Export(shared.expected("910b-qwen"))
    kernels = vendors.rows("op_summary")
    gaps = [0]
    for before, kernel in pairwise(kernels):
        end = nanoseconds(before["Task Start Time(us)"]) + nanoseconds(before["Task Duration(us)"])
        gaps.append(max(0, nanoseconds(kernel["Task Start Time(us)"]) - end))

    def count_wrong(side):
        waits = map(nanoseconds, side.column("op_summary", "Task Wait Time(us)"))
        # Starts and durations are each printed to the nanosecond.
        return sum(abs(wait - gap) > 1 for wait, gap in zip(waits, gaps, strict=True))

    assert count_wrong(exported("910b-qwen")) == 0
    assert count_wrong(vendors) > 3000


def test_every_kernel_keeps_its_name_when_task_ids_wrap(shared, tmp_path, out):
    repeats = 18
    run_tool("grow", shared.capture("910b-qwen"), tmp_path / "PROF_grown", repeats)
    rows = export(tmp_path / "PROF_grown", out, "--only", "op_summary").rows("op_summary")
    source = Export(shared.expected("910b-qwen")).column("op_summary", "Op Name")
    assert [row["Op Name"] for row in rows] == source * repeats
    assert len({(row["Stream ID"], row["Task ID"]) for row in rows}) < len(rows)
