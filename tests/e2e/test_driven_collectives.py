"""Collectives that the AI CPU drives, on each chip, against what the simulator says happened."""

import pytest
from helpers.digests import digest_export
from helpers.driven_scenarios import FUSED, report_boundaries
from helpers.harness import export, nanoseconds
from helpers.simulated_scenarios import simulate

on_each_chip = pytest.mark.parametrize("chip", ["910b", "310p", "950"])
MOVED = "SELECT sum(size) FROM COMMUNICATION_TASK_INFO WHERE srcRank != dstRank"


@pytest.fixture
def first_rank(tmp_path, out):
    def run(flags, *export_flags):
        truth = simulate(tmp_path / "job", flags)["ranks"][0]
        return truth, export(truth["capture"], out, *export_flags)

    return run


def totals_by_type(ours):
    rows = ours.query("""SELECT value, count(*), sum(endNs - startNs) FROM COMMUNICATION_OP
        JOIN STRING_IDS ON id = opType GROUP BY value""")
    return {name: {"count": count, "ns": ns} for name, count, ns in rows}


@on_each_chip
@pytest.mark.parametrize("kind", ["aicpu", "fused"])
def test_times_bytes_and_kernel_names_are_the_true_ones(chip, kind, first_rank):
    truth, ours = first_rank(f"--chip {chip} --collectives {kind} --ranks 8 --tensor-parallel 4")
    assert ours.stderr == ""
    assert totals_by_type(ours) == truth["collectives"] | truth.get("fused_collectives", {})
    assert ours.query(MOVED) == [(sum(truth["transferred_bytes"].values()),)]
    # On the 950, the lower half of a kernel's id is often that of a task that it drives.
    names = ours.column("aicpu", "Node")
    assert names and "N/A" not in names


@on_each_chip
def test_a_job_may_have_more_tasks_than_16_bits_count(chip, first_rank):
    flags = f"--chip {chip} --collectives aicpu --layers 32 --steps 40"
    truth, ours = first_rank(flags, "--format", "db")
    ((tasks, moved),) = ours.query("""SELECT count(*), sum(size * (srcRank != dstRank))
        FROM COMMUNICATION_TASK_INFO WHERE planeId = 1""")
    assert tasks > 65536 and moved == truth["transferred_bytes"]["1"]


def test_kernels_of_a_950_keep_their_names_and_ids_past_16_bits(first_rank):
    flags = "--chip 950 --collectives aicpu --layers 32 --steps 42"
    _, ours = first_rank(flags, "--format", "csv", "--only", "aicpu,task_time")
    tasks = {(row["stream_id"], row["task_id"]): row for row in ours.rows("task_time")}
    late = [row for row in ours.rows("aicpu") if int(row["Task ID"]) > 65535]
    assert len(late) > 500
    for row in late:
        task = tasks[row["Stream ID"], row["Task ID"]]
        assert task["kernel_name"].removesuffix("_kernel") in row["Node"]
        assert 0 < nanoseconds(row["Timestamp(us)"]) - nanoseconds(task["task_start(us)"]) < 20_000


@on_each_chip
def test_rdma_has_the_links_bandwidth(chip, first_rank):
    _, ours = first_rank(f"--chip {chip} --collectives aicpu --ranks-per-host 1 --layers 1")
    rates = ours.query("SELECT bandwidth / 1e9 FROM COMMUNICATION_TASK_INFO WHERE rdmaType = 1")
    assert rates and all(21 < rate < 23 for (rate,) in rates)


@pytest.mark.parametrize("flags", ["910b", "310p", "950", "910b --level 0", "310p --level 0"])
def test_fused_collectives_hide_behind_their_kernels(flags, first_rank):
    truth, ours = first_rank(f"--collectives fused --job serve --layers 2 --chip {flags}")
    (total,) = truth["fused_collectives"].values()
    assert list(totals_by_type(ours).values()) == [total]
    ((exposed,),) = ours.query("SELECT total(endNs - startNs) FROM OVERLAP_ANALYSIS WHERE type = 2")
    assert exposed < total["ns"] / 10


@pytest.mark.parametrize("chip", ["310p", "950"])
def test_the_main_stream_is_found_without_the_records_that_the_vendor_needs(
    chip, first_rank, tmp_path
):
    """The vendor has confirmed the export of the edited capture, as `chip-*-fused`."""
    truth, ours = first_rank(f"--chip {chip} {FUSED}")
    report_boundaries(chip, truth["capture"])
    edited = export(truth["capture"], tmp_path / "edited")
    assert digest_export(ours, {}) == digest_export(edited, {})


@on_each_chip
def test_turns_have_the_ids_of_their_kernels(chip, first_rank):
    _, ours = first_rank(f"--chip {chip} --collectives fused --all-sources --layers 1 --steps 1")
    kernels = {
        (int(row["stream_id"]), int(row["task_id"])): nanoseconds(row["task_stop(us)"])
        for row in ours.rows("task_time")
        if "MatmulAllReduce" in row["kernel_name"]
    }
    turns = ours.query("SELECT streamId, taskId, max(endNs) FROM FUSED_TURN GROUP BY 1, 2")
    assert len(turns) == len(kernels) == 4
    assert all(0 < kernels[stream, task] - end < 1e6 for stream, task, end in turns)
