"""Generated captures, against what the vendor confirmed and what they were built from."""

import json

import pytest
from helpers import scenarios
from helpers.capture_builder import MS, US, WALL_START_NS, distinct_counts
from helpers.changed_cells import assert_digests
from helpers.digests import RECORD_PATH, raw_digest
from helpers.harness import export, nanoseconds
from helpers.keys import checks
from helpers.scenarios import CAPTURE_NAME, SCENARIOS

RECORD = json.loads(RECORD_PATH.read_text())
ADVICE = "run tools/vendor_check.py --record"


@pytest.fixture
def export_scenario(tmp_path, out):
    def run(name):
        scenario = SCENARIOS[name]
        (tmp_path / "raw").mkdir()
        scenario.write(tmp_path / "raw" / CAPTURE_NAME)
        return export(tmp_path / "raw", out, *scenario.flags, *scenario.our_flags)

    return run


@pytest.mark.parametrize("name", SCENARIOS)
def test_export_is_as_the_vendor_confirmed(name, export_scenario, tmp_path):
    assert name in RECORD, f"the vendor has not confirmed this scenario: {ADVICE}"
    ours = export_scenario(name)
    assert raw_digest(tmp_path / "raw") == RECORD[name]["raw_sha256"], f"it changed: {ADVICE}"
    scenario = SCENARIOS[name]

    def compared(results):
        if only := scenario.compares_only:
            for file in results.files().keys() - only:
                results.files()[file].unlink()
        return results

    def again():
        flags = (*scenario.flags, *scenario.our_flags)
        return compared(export(tmp_path / "raw", tmp_path / "again", *flags))

    assert_digests(compared(ours), RECORD[name]["outputs"], scenario.vendor_is_wrong, again)
    assert "damage" not in ours.stderr


@pytest.mark.parametrize("name", ["wrap-and-reuse-910b", "wrap-and-reuse-310b"])
def test_kernels_with_one_id_keep_their_own_names(name, export_scenario):
    ours = export_scenario(name)
    assert ours.column("op_summary", "Op Name") == [f"kernel_{n}" for n in range(24)]
    assert ours.column("op_summary", "Task ID") == ["1", "2", "65533", "65534"] * 6


@pytest.mark.parametrize("name", ["overtaking-ids-910b", "overtaking-ids-310b"])
def test_ids_taken_before_the_flip_belong_to_the_next_batch(name, export_scenario):
    ours = export_scenario(name)
    batches = {
        e["name"]: e["args"]["Batch Id"] for e in ours.events() if "Batch Id" in e.get("args", ())
    }
    early = dict.fromkeys(["early_0", "early_1", "early_2", "early_3", "last_before_wrap"], 0)
    assert batches == early | dict.fromkeys(["overtaker_0", "overtaker_1", "after_flip"], 1)


@pytest.mark.parametrize("name", ["old-driver-910b", "old-driver-310b", "mixed-kernels-old-driver"])
def test_counters_join_to_their_tasks_with_old_drivers(name, export_scenario):
    joined = export_scenario(name).query("""
        SELECT kernel.value, taskId, max(pmu.value) FROM TASK_PMU_INFO pmu
        JOIN TASK USING (globalTaskId) JOIN COMPUTE_TASK_INFO info USING (globalTaskId)
        JOIN STRING_IDS kernel ON kernel.id = info.name
        JOIN STRING_IDS metric ON metric.id = pmu.name
        WHERE metric.value LIKE '%total_cycles' GROUP BY globalTaskId ORDER BY startNs LIMIT 4""")
    # The builder gives the nth kernel 200,000 + 1013 n cycles. The third runs on an AI CPU.
    assert joined == [
        ("matmul_1", 0, 201_013),
        ("add_1", 1, 202_026),
        ("add_2", 3, 204_052),
        ("matmul_2", 4, 205_065),
    ]


@pytest.mark.parametrize("name", ["old-driver-910b", "mixed-kernels-old-driver"])
@checks("op_summary")
def test_op_summary_has_counters_with_old_drivers(name, export_scenario):
    first, second = export_scenario(name).rows("op_summary")[:2]
    assert (first["aic_total_cycles"], second["aiv_total_cycles"]) == ("201013", "202026")
    # 24 blocks run in two waves on 20 cores, at 1800 MHz. Scalar cycles are in the third slot.
    assert float(first["aicore_time(us)"]) == round(201_013 / 24 * 2 / 1800, 2)
    assert float(first["aic_scalar_ratio"]) == round(distinct_counts(1, 97)[2] / 201_013, 3)


@checks("freq")
def test_each_frequency_change_is_stored_once(export_scenario):
    ours = export_scenario("frequency-910b")
    changes = [
        (0, 800),
        (1090 * US, 1650),
        (1590 * US, 1000),
        (2090 * US, 1800),
        (12_400 * US, 1800),
    ]
    assert ours.query(f"SELECT timestampNs - {WALL_START_NS}, freq FROM AICORE_FREQ") == changes
    samples = [event for event in ours.events() if event["ph"] == "C"]
    assert {(nanoseconds(e["ts"]) - WALL_START_NS, e["args"]["MHz"]) for e in samples} == set(
        changes
    )


def test_an_operator_without_attributes_has_none(export_scenario):
    query = (
        "SELECT value FROM COMPUTE_TASK_INFO JOIN STRING_IDS ON id = attrInfo ORDER BY globalTaskId"
    )
    assert export_scenario("attributes-then-none").query(query) == [("axis:1",), ("",)]


@pytest.mark.parametrize(
    ("name", "mixed", "core_time"),
    [
        (
            "scheduler-block-counts-910b",
            [("6", "6")],
            ("aiv_time(us)", round(206_078 / 12 / 1800, 3)),
        ),
        ("scheduler-block-counts-310b", [], ("aicore_time(us)", round(206_078 / 1250, 2))),
    ],
)
def test_the_schedulers_block_counts_replace_the_hosts(name, mixed, core_time, export_scenario):
    rows = export_scenario(name).rows("op_summary")
    plain = [(blocks, "0") for blocks in ("24", "48", "1", "3", "20", "12")]
    assert [(row["Block Num"], row["Mix Block Num"]) for row in rows] == plain + mixed
    assert float(rows[5][core_time[0]]) == core_time[1]


@pytest.mark.parametrize(
    ("name", "column", "core_time"),
    [
        ("tasks-at-the-start-910b", "aiv_time(us)", round(202_026 / 8 / 1800, 3)),
        ("tasks-at-the-start-310b", "aicore_time(us)", round(202_026 / 1250, 2)),
    ],
)
def test_tasks_at_the_start_are_exported_whole_or_not_at_all(
    name, column, core_time, export_scenario
):
    ours = export_scenario(name)
    first = ours.rows("op_summary")[0]
    assert (first["Op Name"], float(first[column])) == ("spans_the_start", core_time)
    counted = """SELECT DISTINCT streamId, taskId FROM TASK_PMU_INFO
        LEFT JOIN TASK USING (globalTaskId) ORDER BY startNs"""
    assert ours.query(counted) == [(2, 1), (3, 0), (2, 2), (2, 3), (2, 5), (2, 6)]
    events = ours.events()
    starts, ends = ({e["id"] for e in events if e["ph"] == phase} for phase in "sf")
    assert starts & ends
    if name.endswith("310b"):  # On the 910B we follow the vendor, which leaves loose ends.
        assert starts == ends


def test_l2_cache_rows_with_one_id_keep_their_own_names(export_scenario):
    names = export_scenario("l2-cache-with-wrapped-ids").column("l2_cache", "Op Name")
    assert names == ["first", "second", "idle", "second_lap"]


def test_two_devices_share_the_hosts_calls(export_scenario):
    ours = export_scenario("two-devices-310b")
    calls = [
        (row["Device_id"], row["API Name"], row["Count"]) for row in ours.rows("api_statistic")
    ]
    assert calls == [("host", "aclrtLaunchKernel", "6"), ("host", "launch", "6")]
    events = ours.events()
    places = {e["pid"]: e["args"]["labels"] for e in events if e["name"] == "process_labels"}
    kernels = {e["name"]: places[e["pid"]] for e in events if e["name"].startswith("kernel_")}
    assert kernels == {f"kernel_{n}_on_{d}": f"NPU {d}" for n in range(3) for d in (0, 3)}
    computing = [(places[e["pid"]], e["dur"]) for e in events if e["name"] == "Computing"]
    assert sorted(computing) == [("NPU 0", 9)] * 3 + [("NPU 3", 12)] * 3


def test_wait_times_are_exact(tmp_path, out):
    """Doubles that hold absolute times have steps of 250 ns; these gaps lie between the steps."""
    builder, gaps = scenarios.Capture(), [20, 40, 120, 380, 1020, 99_980]
    for gap in (*gaps, 0):
        builder.kernel("kernel", duration=10_020, step=10_020 + gap)
    rows = export(builder.write(tmp_path / CAPTURE_NAME), out).rows("op_summary")
    assert [nanoseconds(row["Task Wait Time(us)"]) for row in rows] == [0, *gaps]
    assert {nanoseconds(row["Task Duration(us)"]) for row in rows} == {10_020}
    assert nanoseconds(rows[0]["Task Start Time(us)"]) == WALL_START_NS + MS + 30 * US


@pytest.mark.parametrize("slice_bytes", [23, 100, 333])
def test_records_may_span_slices_which_are_read_in_number_order(
    slice_bytes, capture, tmp_path, out
):
    sliced = scenarios.mixed_kernels().write(tmp_path / CAPTURE_NAME, slice_bytes)
    assert (sliced / "device_0/data/ffts_profile.data.0.slice_10").exists()
    assert export(sliced, out).contents() == export(capture, tmp_path / "whole").contents()
